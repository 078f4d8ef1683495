// Quantifiers and choice: a sample refutes a `forall` or proves an `exists`, never the reverse.

class Cell { var v: int }
datatype Colour = Red | Green | Blue
type Even = x: int | x % 2 == 0
predicate OnNat(n: nat) { n >= 0 }
predicate OnEven(e: Even) { e % 2 == 0 }
predicate Small(n: int) { n < 5000 }
predicate Differs<T(==)>(x: T, y: T) { x != y }
predicate Any(n: int) { true }
least predicate Reaches(n: int) { n == 0 || Reaches(n - 1) }

// bug Postcondition
lemma BoundedFalse(s: seq<int>) ensures forall i :: 0 <= i < |s| ==> s[i] >= 0 {}
// bug Postcondition
lemma BoundedNone(s: seq<int>) ensures exists i :: 0 <= i < |s| && s[i] == 0 {}
// passes
lemma BoundedTrue(s: seq<int>) ensures forall i, j :: 0 <= i < j < |s| ==> s[i] in s[..j] {}
// bug Postcondition
lemma SampleRefutes() ensures forall n: int :: Any(n) ==> n * n > 0 {}
// passes
lemma SampleProves() ensures exists n: int :: Any(n) && n * n == 4 {}
// undecided
lemma SampleCannotProve() ensures forall n: int :: Small(n) {}
// undecided
lemma SampleCannotRefute() ensures exists n: int :: !Small(n) {}
// undecided
lemma NegatedSample() ensures !forall n: int :: Small(n) {}
// undecided
lemma SampleAsPremise() ensures (forall n: int :: Small(n)) ==> false {}
// inadmissible
lemma SampleAsPrecondition() requires forall n: int :: Small(n) ensures false {}
// undecided
lemma LongRange() ensures exists n :: 0 <= n < 100000 && Any(n) && n % 50000 == 25000 {}
// passes
lemma ShiftedRange(n: nat) requires n > 0 ensures exists j :: 0 <= j + 1 < n && Any(j) && j * j * j < 0 {}
// passes
lemma ScaledRange() ensures (set j: int {:trigger Any(j)} | -7 <= 2 * j <= 7 && -3 < j && j < 9 && Any(j)) == {-2, -1, 0, 1, 2, 3} {}
// passes
lemma EitherRange() ensures exists j :: (0 <= j < 2 || 20 <= j < 22) && Any(j) && j * j == 441 {}
// undecided
lemma HalfOpenRange() ensures exists j :: (0 <= j < 2 || 20 <= j) && !Small(j) {}
// passes
lemma NegatedRange(n: nat) ensures forall j :: j < 0 || j >= n || Any(j) {}
// passes
lemma ThroughAnother() ensures exists i, j :: 0 <= i < j < 4 && Any(i) && Any(j) && i * j == 6 {}
// bug Postcondition
lemma FiniteType() ensures forall c: Colour :: c.Red? || c.Green? {}
// passes
lemma TypedVariable() ensures forall e: Even :: -4 <= e <= 4 ==> Any(e) && e != 3 {}
// undecided
lemma OverReals() ensures exists r: real :: 0.0 < r < 0.001 && r.Floor == 0 {}
// undecided
lemma OverReferences(c: Cell) ensures exists d: Cell :: d == c || d.v == 0 {}
// undecided
lemma Extreme() ensures Reaches(0) {}
// undecided
lemma InfiniteSet() ensures 5001 in iset n: int | !Small(n) {}

// Dafny may give an untyped variable a subset type, and then never looks at the other values.

// undecided
lemma InferredFromCall() ensures forall n :: -3 <= n < 3 ==> OnNat(n) && n >= 0 {}
// undecided
lemma InferredSubsetFromCall() ensures forall n :: 0 <= n < 3 ==> n != 1 && OnEven(n) {}
// undecided
lemma InferredFromCallAlone() ensures forall n :: OnEven(n) ==> n % 2 == 0 {}
// undecided
lemma InferredFromEquality(n: nat) ensures forall k :: k != n ==> Any(k) && k >= 0 {}
// undecided
lemma InferredFromElements(s: set<seq<nat>>) ensures forall t :: t !in s ==> t != [-1] && (|t| > 0 ==> t[0] >= 0) {}
// undecided
lemma InferredFromFunctionValue(f: Even -> bool) ensures forall k :: f(k) ==> k % 2 == 0 {}
// undecided
lemma InferredFromGeneric(e: Even) ensures forall k :: Differs(k, e) ==> k % 2 == 0 {}
// undecided
lemma InferredNotNull(s: set<Cell>) ensures forall c :: c !in s ==> c != null {}
// undecided
lemma InferredFromComparison(n: nat) ensures forall k :: k < n ==> Any(k) && k >= 0 {}

ghost function Pick(s: set<int>): int requires s != {} { var x :| x in s; x }
// passes
lemma EqualArgumentsEqualChoice(s: set<int>) requires s != {} ensures Pick(s) == Pick(s + s) {}
// bug Postcondition
method ChoiceVaries() returns (x: int) ensures x == 1 { x :| x in {1, 2}; }
// passes
lemma BindingGuard(s: set<int>) returns (found: bool) ensures found <==> s != {} { if x :| x in s { found := true; } else { found := false; } }
// undecided
lemma BindingGuardUndecided() returns (found: bool) ensures found { if x: int :| !Small(x) { found := true; } else { found := false; } }
// passes
method ChoiceOfDeclaredType() { var n: nat :| -3 <= n < 1; assert n == 0; }
// passes
method ChoiceOfInferredType() { var e :| OnEven(e); assert e % 2 == 0; }
// passes
method ChoiceIntoResult() returns (e: Even) { e :| 1 <= e <= 2; }
