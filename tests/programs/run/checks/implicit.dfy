// What Dafny supplies or infers without a word in the text. Each right member has a wrong twin.

class {:autocontracts} Tank {
  var level: int
  ghost predicate Valid() { level >= 0 }
  constructor() { level := 0; }
  function Level(): nat { level }
}
class {:autocontracts} Pump {
  var tank: Tank
  var spare: Tank?
  ghost predicate Valid() { true }
  // passes
  constructor() { tank := new Tank(); spare := null; }
  // passes
  function Both(): nat { tank.Level() + if spare == null then 0 else spare.Level() }
  // bug Null
  function Spare(): nat { spare.Level() }
}

function Head(s: seq<int>): int requires s != [] { s[0] }
module {:autoReq} Lenient {
  function First(s: seq<int>): int requires s != [] { s[0] }
  // inadmissible
  function Doubled(s: seq<int>): int { 2 * First(s) }
}
// bug Precondition
function {:autoReq false} Tripled(s: seq<int>): int { 3 * Head(s) }

ghost function Some(s: seq<int>): int { if i :| 0 <= i < |s| then s[i] else 0 }
// passes
method SameChoice(s: seq<int>) { assert Some(s) == Some(s); }
// bug Assertion
method AnyChoice() { if i :| 0 <= i < 3 { assert i == 0; } }

// passes
lemma BackwardSteps(m: map<int, int>) { calc <== { m[1] > 0; m[1] > 1; 1 in m && m[1] > 2; } }
// hint Assertion
lemma WrongStep(s: seq<int>) { calc ==> { |s| > 0 && s[0] > 1; s[0] > 1; s[0] > 2; } }

function Span(from: int := to - 1, to: int := 5): int { to - from }
// passes
method LaterDefault() { assert Span() == 1 && Span(to := 9) == 1; }
// bug Assertion
method WrongDefault() { assert Span(2) == 1; }

// passes
function Rows(ns: set<int>, t: seq<seq<int>>): set<int> { set n <- ns | 0 <= n < |t|, x <- t[n] :: x }
// bug Bounds
function LateGuard(ns: set<int>, t: seq<seq<int>>): set<int> { set n <- ns, x <- t[n] | 0 <= n < |t| :: x }

datatype Outcome = Done | Stopped {
  predicate IsFailure() { Stopped? }
  function PropagateFailure(): Outcome { this }
}
method Try(ok: bool) returns (o: Outcome, a: int, b: int) ensures a == 1 && b == 2 {
  return if ok then Done else Stopped, 1, 2;
}
// passes
method KeepsOutputs(ok: bool) returns (o: Outcome, a: int, b: int) ensures a < b { a, b :- Try(ok); o := Done; }
// bug Postcondition
method SwapsOutputs(ok: bool) returns (o: Outcome, a: int, b: int) ensures a < b { b, a :- Try(ok); o := Done; }

const zero := 0
// passes
function BindsAnew(n: int, zero: bool): int { match n case zero => zero }
// bug MissingCase
function ComparesWithLiteral(n: int): int { match n case zero => 1 }

type Odd = n: int | n % 2 == 1 witness 1
// passes
method InferredSubset(o: Odd) { var copy := o; copy := *; assert copy != 0; }
// bug Assertion
method WrittenBase(o: Odd) { var copy: int := o; copy := *; assert copy % 2 == 1; }

// passes
function Twice(n: nat): nat { 2 * n } by method { return Sum(n); }
// passes
function Sum(n: nat): nat { n + n } by method { return n + n; }
// bug Postcondition
function Thrice(n: nat): nat { 3 * n } by method { return Sum(n); }
