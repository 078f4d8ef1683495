// Prints the effects of each kind of statement, on variables, arrays and objects.

module Geometry {
  module Units {
    const Scale := 10
  }
  function Scaled(x: int): int { x * Units.Scale }
  datatype Axis = Across | Down(by_: int)
}

module Client {
  import opened Geometry
  import U = Geometry.Units
  function Total(): int { Scaled(2) + U.Scale + Down(3).by_ }
}

datatype Result<T> = Ok(value: T) | Error(reason: string) {
  predicate IsFailure() { Error? }
  function PropagateFailure<U>(): Result<U> requires Error? { Error(reason) }
  function Extract(): T requires Ok? { value }
}

trait Animal {
  var meals: nat
  function Legs(): nat
  method Feed() modifies this { meals := meals + Legs(); }
}

class Bird extends Animal {
  constructor() { meals := 0; }
  function Legs(): nat { 2 }
}

class Dog extends Animal {
  const name: string
  const greeting := "woof " + name
  static const Paws := 4
  constructor Named(name: string) { this.name := name; new; meals := 1; }
  function Legs(): nat { Paws }
  static method Count() returns (n: int) { return Paws + 1; }
}

class Link<T> {
  var item: T
  var next: Link?<T>
  ghost var visits: nat
  constructor(item: T, next: Link?<T>) { this.item, this.next, visits := item, next, 0; }
}

method Divide(a: int, b: int := 2) returns (quotient: int, rest: int) {
  if b == 0 { return 0, a; }
  quotient := a / b;
  rest := a % b;
}

method Half(n: int) returns (r: Result<int>) {
  return if n % 2 == 0 then Ok(n / 2) else Error("odd");
}

method Quarter(n: int) returns (r: Result<int>) {
  var half :- Half(n);
  var quarter :- Half(half);
  return Ok(quarter);
}

function Positive(n: int): Result<int> { if n > 0 then Ok(n) else Error("small") }
function Sum(a: int, b: int): Result<int> { var x :- Positive(a); var y :- Positive(b); Ok(x + y) }

function Triangle(n: nat): nat { if n == 0 then 0 else n + Triangle(n - 1) } by method {
  return n * (n + 1) / 2;
}
predicate IsEven(n: nat) { n == 0 || IsOdd(n - 1) }
predicate IsOdd(n: nat) { n != 0 && IsEven(n - 1) }

lemma Trivial(n: int) ensures n + 0 == n {}

method Swap<T>(a: array<T>, i: nat, j: nat) requires i < a.Length && j < a.Length modifies a {
  a[i], a[j] := a[j], a[i];
}

method Variables() {
  var x, y := 1, 2;
  x, y := y, x + y;
  { var x := 50; y := y + x; }
  var q, r := Divide(17, 5);
  print x, " ", y, " ", q, " ", r, " ";
  q, r := Divide(9);
  print q, " ", r, " ";
  q, r := Divide(b := 0, a := 4);
  print q, " ", r, " ", Triangle(10), " ", IsEven(9), " ", Client.Total(), " ", Geometry.Down(1), "\n";
}

method Branches(n: int) {
  if n < 0 { print "negative "; } else if n == 0 { print "zero "; } else { print "positive "; }
  if {
    case n % 2 == 0 => print "even ";
    case n % 2 == 1 => print "odd ";
  }
  match Positive(n) {
    case Ok(1) => print "one\n";
    case Ok(v) => print v, "\n";
    case Error(why) => print why, "\n";
  }
}

method Loops() {
  for i := 2 to 5 { print i; }
  for i := 5 downto 2 { print i; }
  for i := 3 to 3 { print "never"; }
  for i := 0 to 10 {
    if i % 2 == 0 { continue; }
    if i > 6 { break; }
    print " ", i;
  }
  print "\n";
  label Outer:
  for i := 0 to 5 {
    var j := 0;
    while true decreases 10 - j {
      j := j + 1;
      if i == 1 { continue Outer; }
      if i == 2 { break continue; }
      if i == 4 { break break; }
      if j > 2 { break; }
      print i, j, " ";
    }
    print "; ";
  }
  label Early: {
    print "in ";
    if Triangle(2) == 3 { break Early; }
    print "skipped ";
  }
  var a, b := 48, 18;
  while decreases a + b {
    case a > b => a := a - b;
    case b > a => b := b - a;
  }
  for k := 100 to * decreases 200 - k {
    if k % 7 == 0 { print k, " "; break; }
  }
  print a, "\n";
}

method Arrays() {
  var a := new int[5](i => 10 * i);
  var same, other := a, new int[] [0, 10, 20, 30, 40];
  print a == same, " ", a == other, " ", a[..] == other[..], " ";
  Swap(same, 0, 4);
  print a[..], " ", a[1..3], " ", a[..1], " ", a[4..], " ", a.Length, "\n";
  var before, i := a[..], 1;
  i, a[i] := 3, -1;
  forall k | 0 <= k < a.Length { a[k] := a[a.Length - 1 - k]; }
  print before, " ", a[..], " ", i, "\n";
  var grid := new int[2, 3]((r, c) => 3 * r + c);
  grid[1, 0] := 9;
  forall r, c | 0 <= r < 2 && 0 <= c < 3 && r == c { grid[r, c] := -grid[r, c]; }
  print grid.Length0, " ", grid.Length1, " ", grid[0, 2], " ", grid[1, 0], " ", grid[1, 1], " ";
  var cube := new bool[2, 1, 2]((x, y, z) => x == z);
  var rows := new array<int>[2] [a, other];
  rows[1][0] := 8;
  print cube[1, 0, 1], " ", cube[1, 0, 0], " ", other[0], "\n";
}

method Objects() {
  var bird := new Bird();
  var dog := new Dog.Named("Rex");
  var all: seq<Animal> := [bird, dog, dog];
  for i := 0 to |all| { all[i].Feed(); }
  var count := Dog.Count();
  var first: Animal, second: Animal := all[0], all[1];
  print bird.meals, " ", dog.meals, " ", dog.greeting, " ", count, " ", first is Dog, " ", (second as Dog).name, " ";
  print |(set x <- all)|, "\n";
  var list: Link?<char> := null;
  for i := 0 to 3 { list := new Link((97 + i) as char, list); }
  list.next.item := 'z';
  for i := 0 to 3 {
    print list.item;
    list.visits := list.visits + 1;
    list := list.next;
  }
  print " ", list, "\n";
}

method Failures() {
  var a := Quarter(12);
  var b := Quarter(6);
  var c :- expect Half(8);
  print a, " ", b, " ", c, " ", Sum(1, 2), " ", Sum(1, 0), "\n";
}

method Proofs() {
  var n := 4;
  ghost var g := n + 1;
  assert g == 5 by { Trivial(g); }
  calc { n + n; == 2 * n; < 9; }
  forall k | 0 <= k < n ensures k + 0 == k { Trivial(k); }
  expect n == 4, "four";
  print (assert n > 0; Trivial(n); n), "\n";
}

method Main() {
  Variables();
  for n := -1 to 3 { Branches(n); }
  Loops();
  Arrays();
  Objects();
  Failures();
  Proofs();
}
