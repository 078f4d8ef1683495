// Run-time checks: for each, members that break it, and members that come close and do not.

newtype Byte = b: int | 0 <= b < 256
type Even = x: int | x % 2 == 0
type Root = n: nat | exists k: nat :: k * k == n + 1000000 witness *
datatype Option<T> = None | Some(value: T)
datatype Count = Count(n: nat)
class Cell { var v: int  var w: int  var next: Cell?  constructor() { next := null; } }
function Id(n: nat): nat { n }

// bug Bounds
method IndexPastEnd(a: array<int>) returns (x: int) { x := a[a.Length]; }
// bug Bounds
function IndexNegative(s: seq<int>): int requires |s| > 0 { s[-1] }
// bug Bounds
function IndexHuge(s: seq<int>): int requires |s| > 0 { s[0x1_0000_0000_0000_0000] }
// bug Bounds
method SecondDimension(g: array2<int>) returns (x: int) requires g.Length0 > 1 { x := g[0, g.Length1]; }
// bug Bounds
function SliceTooLong(s: seq<int>): seq<int> { s[..|s| + 1] }
// bug Bounds
function SliceBackwards(s: seq<int>): seq<int> requires |s| > 1 { s[1..0] }
// passes
function SliceAtEnd(s: seq<int>): seq<int> { s[|s|..] + s[..0] }
// bug Bounds
function UpdatePastEnd(s: seq<int>): seq<int> { s[|s| := 0] }
// bug Bounds
function MissingKey(m: map<int, int>): int { m[1] }
// passes
function AbsentCount(m: multiset<int>): int { m[77] }
// bug Bounds
method NegativeSize(n: int) { var a := new int[n]; }
// bug Bounds
method LoopBackwards(n: int) { for i := 0 to n {} }
// bug Bounds
function ShiftTooFar(b: bv8, n: nat): bv8 requires n > 8 { b << n }
// passes
function ShiftByWidth(b: bv8): bv8 ensures ShiftByWidth(b) == 0 { b << 8 }
// passes
predicate Guarded(s: seq<int>, i: int) { (0 <= i < |s| && s[i] > 0) || (i < 0 || i >= |s| || s[i] < 0) }
// passes
predicate GuardedInChain(s: seq<int>, i: int) { 0 <= i < |s| <= s[i] }

// bug Division
function Quotient(a: int, b: int): int { a / b }
// bug Division
function Remainder(a: bv8): bv8 { a % (a - a) }
// bug Division
function RealQuotient(a: real): real { 1.0 / a }
// passes
lemma Euclidean(a: int, b: int) requires b != 0 ensures a % b >= 0 && a / b * b + a % b == a {}

// bug Null
method NullField(c: Cell?) returns (x: int) { x := c.v; }
// bug Null
method NullLength(a: array?<int>) returns (x: int) { x := a.Length; }
// bug Null
method NullStored(c: Cell?) returns (d: Cell) { d := c; }
// passes
method NullInferred(c: Cell) { var d := c; d := null; }
// passes
method NullInCollection(c: Cell) { var all := [c, null]; var o := Some(c.next); }

// bug Destructor
function ValueOfNone(o: Option<int>): int { o.value }
// bug Destructor
function UpdateOfNone(o: Option<int>): Option<int> { o.(value := 1) }

// bug NoChoice
method ChooseFromEmpty(s: set<int>) { var x :| x in s; }
// passes
method ChooseFromFull(s: set<int>) returns (x: int) requires s != {} ensures x in s { x :| x in s; }
// unknown
method ChooseFarAway() { var x: int :| x * x == 1000000; }

// bug TypeRange
ghost function OrdinalBelowZero(o: ORDINAL): ORDINAL requires o > 0 { o - 2 + 2 }
// passes
ghost function OrdinalDownToZero(o: ORDINAL): ORDINAL requires o == 2 { o - 2 }
// bug TypeRange
method NatResult(n: nat) returns (m: nat) { m := n - 1; }
// bug TypeRange
function NatArgument(n: nat): int { Id(n - 1) }
// bug TypeRange
function NatField(n: int): Count { Count(n) }
// bug TypeRange
function NatElements(n: int): seq<nat> { [1, n] }
// bug TypeRange
method NatCell(a: array<nat>) requires a.Length > 0 modifies a { a[0] := a[0] - 1; }
// bug TypeRange
function SubsetResult(e: Even): Even { e + 1 }
// passes
function SubsetMidway(e: Even, n: nat): Even { e + 1 + 1 + 2 * (n - 9 - n) }
// bug TypeRange
function NewtypeMidway(b: Byte): Byte { b + 200 - 200 }
// bug TypeRange
function Narrowed(n: int): bv8 { n as bv8 }
// bug TypeRange
function Fraction(r: real): int { r as int }
// bug TypeRange
function CharBelowZero(c: char): char requires c < 'z' { c - 'z' }
// passes
function ConstraintUndecided(): Root { 2001 }
// passes
function Wraps(b: bv8): bv8 { b + 255 - 254 * b }
// passes
method LocalFromNat(n: nat) returns (r: int) { var i := n; while i >= 0 { i := i - 1; } r := i; }
// passes
method LocalsFromNats(s: seq<nat>, e: Even) { var t := s; t := t + [-1]; var f := e; f := f + 1; }
// passes
method GenericFromNat(n: nat) { var o := Some(n); o := Some(-1); var f := x => x; var y := f(n) + f(-1); }
// passes
method ArrayFromNat(n: nat) { var a := new [1] [n]; a[0] := -1; }
// passes
function LetFromNat(n: nat): int { var m := n - 1; var (p, q) := (n, m); q }

// bug MissingCase
function MatchLacksNone(o: Option<int>): int { match o case Some(v) => v }
// bug MissingCase
method CasesLackZero(n: int) { if case n < 0 => case n > 0 => }
// passes
function MatchExcused(o: Option<int>): int requires o.Some? { match o case Some(v) => v }

// bug Unassigned
method ResultUnset(n: int) returns (r: int) { if n > 0 { r := 1; } }
// bug Unassigned
method LocalUnset(n: int) returns (r: int) { var x: int; if n > 0 { x := 1; } r := x; }
// passes
method LocalUnsetButUnread(n: int) returns (r: int) { var x: int; if n > 0 { x := 1; } r := if n > 0 then x else 0; }
// passes
method AssignedAnything() returns (r: int) { r := *; }

// bug Frame
method WriteWithoutFrame(a: array<int>) requires a.Length > 0 { a[0] := 1; }
// bug Frame
method WriteOtherField(c: Cell) modifies c`v { c.w := 1; }
// passes
method Touch(c: Cell) modifies c { c.v := 1; }
// bug Frame
method CallWithoutFrame(c: Cell) { Touch(c); }
// passes
method FreshIsExempt() { var c := new Cell(); c.v := 2; Touch(c); var a := new int[1]; a[0] := 1; }
// passes
method FrameReadAtEntry(c: Cell) requires c.next != null modifies c, c.next { var d := c.next; c.next := null; d.v := 1; }
// passes
method FrameOfMany(cells: seq<Cell>) modifies cells { if cells != [] { Touch(cells[0]); } }
// hint Frame
method LoopFrameTooSmall(c: Cell, d: Cell) requires c != d modifies c, d { for i := 0 to 2 modifies c { d.v := i; } }
// passes
method FreshInLoop(c: Cell) modifies c { for i := 0 to 2 modifies c { var d := new Cell(); d.v := i; } }

// bug Assertion
method TwoWritesDisagree(a: array<int>, i: nat) requires i < a.Length modifies a { a[0], a[i] := 1, 2; }
// passes
method SwapWithItself(a: array<int>, i: nat) requires i < a.Length modifies a { a[0], a[i] := a[i], a[0]; }
