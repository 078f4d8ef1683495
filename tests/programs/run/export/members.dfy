// Members whose tests are exported. Those named `Wrong...` break their contracts.

module Shop {
  datatype Item = Free | Priced(cents: nat, name: string)
  newtype Percent = p: int | 0 <= p <= 100
  const Fee := 3
  function Cost(item: Item): nat { if item.Free? then 0 else item.cents }

  method WrongTotal(item: Item, rate: Percent) returns (total: int)
    ensures item != Free ==> total == Cost(item) + Fee
  {
    total := Cost(item) + (if rate > 2 then 0 else Fee);
  }
}

class Stack<T> {
  var items: seq<T>
  ghost var pushes: nat

  constructor() ensures items == [] { items, pushes := [], 0; }

  method Push(item: T) modifies this ensures items == old(items) + [item] && pushes == old(pushes) + 1 {
    items, pushes := items + [item], pushes + 1;
  }

  method WrongPop() requires |items| > 1 modifies this ensures |items| == |old(this.items)| - 1 {
    items := [];
  }
}

class Gauge {
  const limit: nat
  var level: nat

  constructor(limit: nat) { this.limit, level := limit, 0; }

  // No call raises the level, so a failing object can only be made up.
  method WrongDrain() modifies this ensures level == 0 { level := level / 2; }
}

class Dial {
  var angle: int

  constructor(turns: nat) requires turns > 1 { angle := 0; }

  function WrongSign(): (sign: int) reads this ensures sign * angle >= 0 { 1 }
}

class Point { var x: int }

method WrongMove(p: Point, q: Point) modifies p, q ensures p.x == old(p.x) + 1 {
  p.x := p.x + 1;
  q.x := q.x - 1;
}

method WrongReverse(a: array<int>)
  modifies a
  ensures forall i :: 0 <= i < a.Length ==> a[i] == old(a[a.Length - 1 - i])
{
  if a.Length > 1 { a[0], a[a.Length - 1] := a[a.Length - 1], a[0]; }
}

method Corner(g: array2<real>, flags: map<char, bv8>, pick: int -> bool) returns (r: real)
  requires g.Length0 > 0 && g.Length1 > 1
  ensures r == g[0, 1]
{
  r := g[0, 1];
}

function WrongAbs(n: int): int ensures WrongAbs(n) >= 0 { if n < -1 then -n else n }

ghost function Sum(s: seq<int>): int { if s == [] then 0 else s[0] + Sum(s[1..]) }

method WrongSum(s: seq<int>) returns (total: int) ensures total == Sum(s) {
  total := 0;
  for i := 0 to |s| { total := if i == 1 then total else total + s[i]; }
}

ghost predicate IsRoot(r: int, n: int) { r * r == n * n }

method Root(n: int) returns (r: int) ensures IsRoot(r, n) { r := n; }

method WrongChoice(n: nat) returns (r: int) ensures r <= n { r :| r in {n, n + 1}; }

method WrongHint(n: nat) returns (r: int) ensures r == n { assert n > 0; r := n; }

lemma WrongLemma(n: int) ensures n * n > 0 {}

method WrongIndex(s: seq<int>) returns (x: int) { x := s[|s|]; }

method Main() {
  var total := WrongSum([1, 2, 3]);
  print "total ", total, "\n";
}
