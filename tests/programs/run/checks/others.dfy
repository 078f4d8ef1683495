// A member whose proof rests on another declaration's fault is not the one to accuse.

// bug Endless
function Up(n: nat): nat { Down(n + 1) }
// blocked
function Down(n: nat): nat { if n == 0 then 0 else Up(n - 1) }
// bug Endless
method Ping(n: nat) decreases n, 0 { Pong(n); }
// blocked
method Pong(n: nat) decreases n, 1 { Ping(n); }
// bug Endless
function Even(n: nat): bool { n == 0 || Odd(n) }
// bug Endless
function Odd(n: nat): bool { n != 0 && Even(n) }

class Lamp {
  var on: bool
  const watts: nat
  predicate Careless() { on }
  predicate Careful() reads this { on }
  function Power(): nat { watts }
  twostate predicate WasOn() { old(on) }
  // unknown
  method Trusts() requires Careless() modifies this { on := false; assert Careless(); }
  // bug Assertion
  method Knows() requires Careful() modifies this { on := false; assert Careful(); }
  // bug Assertion
  method ReadsConstant() { assert Power() > 0; }
  // bug Assertion
  method ReadsOld() { assert WasOn(); }
}
function First(a: array<int>): int requires a.Length > 0 { a[0] }
// unknown
method Overwrites(a: array<int>) requires a.Length > 0 && First(a) == 0 modifies a { a[0] := 1; assert First(a) == 0; }

ghost function Vague(n: int): int
ghost function Boastful(n: int): int ensures n != n { Vague(n) }
ghost function Modest(n: int): (r: int) ensures r >= 0 { if Vague(n) > 0 then 1 else 0 }
// blocked
method Believes(n: int) returns (r: int) ensures r > n { ghost var g := Boastful(n); r := n; }
// bug Postcondition
method GainsNothing(n: int) returns (r: int) ensures r > n { ghost var g := Modest(n); r := n; }

type Nothing = n: int | n < n
type Large = n: int | n > 5 witness 6
// unknown
method Unreachable() returns (r: Nothing) { assert false; }
// bug Assertion
method Reachable() returns (r: Large) { assert false; }

datatype Proved = Proved(n: nat := Circular(); -1)
datatype Plain = Plain(n: nat := 1)
// unknown
lemma Circular() ensures false { var p := Proved(); assert p.n == -1; }
// bug Postcondition
lemma Unfounded() ensures false { var p := Plain(); }
