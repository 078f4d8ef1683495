// Prints the results of operations on each kind of value. Sets and maps print in no fixed order, so they are listed.

newtype Byte = b: int | 0 <= b < 256
type Even = x: int | x % 2 == 0
type Pairs<T> = seq<(T, T)>

datatype List<T> = Nil | Cons(head: T, tail: List<T>) {
  function Length(): nat { if Nil? then 0 else 1 + tail.Length() }
  function Map<U>(f: T -> U): List<U> {
    match this
    case Nil => Nil
    case Cons(x, rest) => Cons(f(x), rest.Map(f))
  }
}
datatype Shape = Dot | Circle(radius: int) | Box(width: int, height: int) | Bar(width: int)
datatype Tagged = Tagged(name: string, mark: char, ghost secret: int)

const Limit := 3 * Base
const Base: int := 7

function Listed(s: set<int>, from: int := -10): seq<int>
  decreases 40 - from
{
  if from >= 40 then [] else (if from in s then [from] else []) + Listed(s, from + 1)
}

function Power(b: int, e: nat): int { if e == 0 then 1 else b * Power(b, e - 1) }
function Twice(f: int -> int): int -> int { x => f(f(x)) }
function Square(x: int): int { x * x }

function Describe(s: Shape, n: int): string {
  match (s, n)
  case (Dot, 0) => "origin"
  case (Dot, _) => "dot"
  case (Circle(1), _) => "unit"
  case (Circle(_), -1) => "inverted"
  case (Box(w, h), Base) => if w == h then "square" else "box"
  case _ => "other"
}

function Size(n: int): string {
  match n { case 0 | 1 | 2 => "small" case _ => "large" }
}

method Integers() {
  print 7 / 2, " ", -7 / 2, " ", 7 / -2, " ", -7 / -2, " ", 7 % 2, " ", -7 % 2, " ", 7 % -2, " ", -7 % -2, "\n";
  print 0x1F, " ", 1_000_000, " ", -(-3), " ", Limit, " ", 2 + 3 * 4 - 5, " ", 10 - 3 - 2, "\n";
  var most := 9223372036854775807;
  print most + 1, " ", -most - 2, " ", most * most, " ", (most + 1) - 1 == most, " ", (-most - 1) / -1, "\n";
  var big := Power(3, 90);
  print big, " ", big / -1000003, " ", -big % 1000003, " ", big > most, " ", -big < 0, " ", big / big, "\n";
  var b: Byte := 200;
  var e: Even := 8;
  print b / 3 + 50, " ", b as int * 2, " ", e + 1, " ", (e * 20) as Byte, "\n";
  print 1 < 2 <= 2 == 2, " ", 3 > 2 > 2, " ", 1 != 2, "\n";
}

method Booleans() {
  for i := 0 to 4 {
    var p, q := i / 2 == 1, i % 2 == 1;
    print p && q, " ", p || q, " ", p ==> q, " ", p <== q, " ", p <==> q, " ", !p, " ", p ==> q ==> false, "\n";
  }
  var s: seq<int> := [];
  print |s| > 0 && s[0] == 1, " ", |s| == 0 || s[0] == 1, " ", |s| > 0 ==> s[0] == 1, " ", s[0] == 1 <== |s| > 0, "\n";
}

method Reals() {
  print 1.5 + 0.25, " ", 1.0 - 1.25, " ", 2.5 * 4.0, " ", 1.0 / 3.0, " ", -1.0 / 3.0, " ", 2.0 / 6.0 == 1.0 / 3.0, "\n";
  print 2.7.Floor, " ", (-2.7).Floor, " ", 3 as real / 8.0, " ", 4.0 as int, " ", 0.1 + 0.2 == 0.3, " ", -0.5 < 0.5, "\n";
}

method Bits() {
  var a: bv8, b: bv8 := 200, 100;
  print a + b, " ", b - a, " ", a * b, " ", a / 7, " ", a % 7, " ", -b, " ", !a, "\n";
  print a & b, " ", a | b, " ", a ^ b, " ", a << 1, " ", a >> 3, " ", a << 8, " ", a.RotateLeft(3), " ", a.RotateRight(1), "\n";
  var w: bv64, x: bv128 := 0xFFFF_FFFF_FFFF_FFFF, 1;
  print w + 2, " ", w * w, " ", w >> 1, " ", !w, " ", x << 127, " ", x - 2, " ", w > 1, " ", w.RotateLeft(9), "\n";
  print a as int + 100, " ", 77 as bv8, " ", a as bv16 << 4, " ", a < b, "\n";
}

method Characters() {
  print 'a', " ", 'a' as int, " ", 98 as char, " ", 'c' - 'a' + 'A', " ", 'a' < 'b', " ", '\n', " ", '\'', " ", '\U{41}', "\n";
  var s := "hello";
  print s + " world", " ", |s|, " ", s[1], " ", s[1..3], " ", "he" < s, " ", 'l' in s, " ", s[0 := 'j'], "\n";
  print @"a ""raw"" \n", " ", "tab\there", " ", |"\U{1F600}"|, " ", ["ab"], " ", ("x", 1), "\n";
}

method Sequences() {
  var s := [3, 1, 4, 1, 5];
  print s, " ", |s|, " ", s[2], " ", s[1..], " ", s[..2], " ", s[2..2], " ", s[..], " ", s[4 := 9], " ", s, "\n";
  print s + [6], " ", 4 in s, " ", 2 !in s, " ", [3, 1] < s, " ", s < s, " ", s <= s, " ", [1] <= s, "\n";
  print s[1 : 2 :], " ", s[2 : 1], " ", seq(4, i => i * i), " ", [[1], []], "\n";
  var pairs: Pairs<int> := [(1, 2)];
  print pairs, " ", pairs[0].1, " ", (), " ", (1, (true, 'c')).1.0, "\n";
}

method Sets() {
  var a, b := {1, 2, 3, 2}, {3, 4};
  print |a|, " ", Listed(a + b), " ", Listed(a * b), " ", Listed(a - b), " ", a == {3, 2, 1}, " ", {7}, "\n";
  print {1} < a, " ", a < a, " ", a <= a, " ", a >= b, " ", a > {2}, " ", a !! b, " ", {1} !! {2} !! {1}, " ", {{1}, {1}}, "\n";
  print Listed(set x | 0 <= x < 10 && x % 3 == 0), " ", Listed(set x <- a, y <- b :: x * y), "\n";
  print Listed(set i, j | 0 <= i < j < 4 :: 10 * i - j), " ", |set t | t <= a|, " ", |set p: bool | true|, "\n";
  var m := multiset{1, 1, 2};
  print |m|, " ", m[1], " ", m[5], " ", (m + m)[1], " ", m - multiset{1, 2, 2}, " ", m * multiset{1, 3}, " ", m[2 := 0], "\n";
  print multiset([2, 1, 1]) == m, " ", multiset({1, 2}) < m, " ", m <= multiset{1, 2}, " ", 2 in m, " ", m !! multiset{3}, "\n";
}

method Maps() {
  var m := map[1 := 10, 2 := 20, 1 := 30];
  print |m|, " ", m[1], " ", 2 in m, " ", 30 !in m, " ", Listed(m.Keys), " ", Listed(m.Values), " ", (2, 20) in m.Items, "\n";
  print m[2 := 5][2], " ", (m + map[2 := 7, 3 := 8])[2], " ", m - {1}, " ", m == map[2 := 20, 1 := 30], "\n";
  print (map k | 0 <= k < 5 :: k * k)[4], " ", map k | k in {2} :: k + 1 := [k], "\n";
}

method Datatypes() {
  var list := Cons(1, Cons(2, Nil));
  print list, " ", list.Length(), " ", list.tail.head, " ", list.Cons?, " ", list.Map(x => x > 1), " ", list == list.tail, "\n";
  var box := Box(height := 2, width := 5);
  print box, " ", box.(width := 6), " ", Bar(1).(width := 4), " ", Bar(3).width + box.width, " ", Tagged("n", 'm', 1), "\n";
  print Describe(Dot, 0), " ", Describe(Dot, 1), " ", Describe(Circle(1), -1), " ", Describe(Circle(2), -1), " ";
  print Describe(box, 7), " ", Describe(box, 8), " ", Size(1), " ", Size(3), "\n";
  var Box(w, h) := box;
  var (x, (y, _)) := (w, (h, 0));
  print x - y, " ", var (p, q) := (1, 2); var r := p + q; r * r, "\n";
}

method Functions() {
  var k := 3;
  var add := (x: int) => x + k;
  k := 100;
  print add(1), " ", Twice(add)(1), " ", Twice(Square)(3), " ", ((a: int, b: int) => a - b)(5, 2), " ", (() => k)(), "\n";
  var adders := seq(3, i => (x: int) => x + i);
  print adders[0](10), " ", adders[2](10), " ", Listed({0, 5}, from := 3), "\n";
}

method Quantifiers() {
  var s := [2, 4, 4, 9];
  print forall i, j | 0 <= i < j < |s| :: s[i] <= s[j], " ";
  print forall i, j :: 0 <= i < j < |s| ==> s[i] < s[j], " ";
  print exists i | 0 <= i < |s| :: s[i] % 2 == 1, " ";
  print forall x <- s :: x > 2, " ";
  print forall i | 0 <= i < |s| :: exists j | 0 <= j < |s| :: i != j && s[i] + s[j] > 10, " ";
  print exists p: bool, q: bool :: p && !q, " ";
  print forall c: char | 'a' <= c <= 'e' :: c in "abcde", "\n";
  var least :| least in s && forall x <- s :: least <= x;
  print least, " ", var root :| 0 <= root < 10 && root * root == 49; root, "\n";
}

method Main() {
  Integers();
  Booleans();
  Reals();
  Bits();
  Characters();
  Sequences();
  Sets();
  Maps();
  Datatypes();
  Functions();
  Quantifiers();
}
