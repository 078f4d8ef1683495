// Constraints
function Top(): int { 3 }
predicate Fits(x: int) { 0 <= x && x < Top() }
type Small = x: int | Fits(x) witness 1
newtype Tiny = x: int | 0 <= x && x <= 2
type Alias = «Small¦nat¦int»
datatype Box = Box(item: Alias, tiny: Tiny)
lemma Bounded(b: Box) ensures b.item < 3 && b.tiny <= 2 {}
method Pack() returns (b: Box) { b := Box( 2 , 2 ); }

// Modules, export sets and imports
module Source { export «reveals¦provides» Two provides Fact, One
  «¦opaque» function Two(): int { 2 }
  function One(): int { 1 }
  lemma Fact() ensures One() >= 1 {}
}
module Other { function Two(): int { 3 } }
module «¦{:disableNonlinearArithmetic}» User { import opened «Source¦Source = Source» import O = «Other¦Source»
  «¦function Two(): int { 5 }»
  lemma Sum() ensures Two() + O.Two() == 5 {}
  lemma Uses() ensures One() > 0 { Fact(); }
  lemma Square(x: int, y: int) requires x > 0 && y > 0 ensures x * y >= y {}
}

// Traits and overrides
trait Shape {
  function Sides(): (r: int) ensures r >= 2
  method Grow(x: int) returns (y: int) requires x >= 1 ensures y > x
}
class Triangle extends Shape {
  function Sides(): (r: int) ensures r >= 3 { 3 }
  method Grow(x: int) returns (y: int) requires x >= 0 ensures y > x { y := x + 1; }
}
method Measure(s: Shape, t: Triangle) { var y := s.Grow( 1 ); assert y >= 2 && s.Sides() > 1 && (t as Shape).Sides() == 3; }

// Recursion, fuel and extreme predicates
function Count(n: nat): nat { if n == 0 then 0 else 1 + Count(n - 1 ) }
lemma «¦{:fuel Count,0,0}» Far() { assert «¦{:fuel Count,5}» true; }
lemma Unfolds(n: nat) ensures Count(n + 1 ) == Count(n) + 1 {}
function Plain(n: nat): int decreases n, 2 { Helper(n); 1 }
lemma Helper(n: nat) decreases n, 1 { «¦if n > 0 { var x := Plain(n - 1); }¦var x := Plain(n);» }
lemma Ping(n: nat) decreases n, 1 { Pong(n); }
lemma Pong(n: nat) decreases n, 0 { «¦if n > 0 { Ping(n - 1); }¦Ping(n);» }
least predicate Even(n: int) { n == 0 || Even(n - 2 ) }
least lemma Positive(n: int) requires Even(n) ensures n >= 0 {}

// Refinement
abstract module Base {
  const floor: int
  function Pick(): (r: int) ensures r >= 1
  method Step(x: int) returns (y: int) ensures y > x { y := x + Pick(); }
}
module Impl refines Base {
  const floor := 2
  function Pick(): (r: int) { floor - 1 }
}
method Client() { var y := Impl.Step( 0 ); assert y > 0 && Impl.Pick() == 1; }

// Frames, two-state members and function methods
class Cell { var v: int
  twostate predicate Grew() reads this { old(v) < v }
  method Bump() modifies this ensures Grew() { v := v + 1; }
  method Peek() returns (r: int) «¦modifies this» ensures r == v { r := v; }
}
function Same(x: int): int { x + 0 } by method { return x; }
opaque function Secret(): int { 2 }
method Watch(c: Cell) modifies c ensures c.v > old(c.v) { c.Bump(); var r := c.Peek(); }
lemma Reveals() ensures Secret() == Same( 2 ) { «reveal Secret();¦reveal_Secret();¦» }

// Fields, constants and constructors
class Log { constructor() {} }
trait Sized { const size: nat «:= 2¦:= 3¦» }
class Account extends Sized { var balance: int «¦var log: Log¦ghost var log: Log?»
  «¦const log2: Log¦const log2: Log?¦static const rate: nat := 0 - 1»
  const limit := 3
  constructor() ensures balance == 1 { balance := 1; }
  constructor Named() ensures balance < limit { balance := 2; }
}
method Open() { var a := new Account(); assert a.balance == 1 && a.size == 2; }

// Default arguments
const Port := Base() + 1
function Base(): int { 2 }
datatype Config = Config(port: nat := Port - 1 «¦- 1») | Off
codatatype Stream = More(head: int := Base(), tail: Stream)
function Scale(x: int, by_: int := 2 ): int { x * by_ }
method Make() { var c := Config(); assert c.port == 2; }
lemma Heads(s: Stream) ensures More(tail := s).head == 2 {}
lemma Scales() ensures Scale(1) == 2 {}

// Implicit contracts
class «{:autocontracts}¦{:autocontracts} {:other}» Counter { var n: int
  ghost predicate Valid() { n >= 1 }
  constructor() { n := 1; }
  method Reset() { n := 2; }
  method Get() returns (r: int) { r := n; «¦n := n;¦n := 0;» }
}
method Use() { var c := new Counter(); c.Reset(); var r := c.Get(); assert c.n > 0; }
function Half(x: int): int requires x > 0 { 2 / x }
function «{:autoReq}¦» Twice(x: int): int { Half(x) }
method Call() { var y := Twice( 1 ); }

// Iterators and failure-compatible types
iterator Ticks() yields (x: int) yield ensures x >= 1 { x := 2; yield; }
type Clock = Ticks
method Read(c: Clock) requires c.Valid() modifies c, c._new, c._modifies { var more := c.MoveNext(); assert more ==> c.x > 0; }
datatype Outcome = Fine(value: int) | Bad {
  predicate IsFailure() { «Bad?¦Fine?¦false» }
  function PropagateFailure(): Outcome requires Bad? { «Bad¦Fine(0)» }
  function Extract(): int requires Fine? { value + 0 }
}
method Chain(o: Outcome) returns (r: Outcome) ensures r == o { var v :- o; r := Fine(v); }
