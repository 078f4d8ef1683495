// One use of each production of Dafny's grammar. /* Comments /* nest */ too. */
abstract module Shapes {
  export provides Area reveals Shape
  type Shape(==, !new)
  function Area(s: Shape): nat
}

module Squares refines Shapes {
  type Shape = x: int | 0 <= x witness 1
  function Area(s: Shape): nat { s * s }
}

module Outer.Inner {
  import opened S = Squares
  newtype {:nativeType "byte"} Byte = b: int | 0 <= b < 0x1_00 {
    static const Top: Byte := 255
  }
}

datatype Tree<+T> = | Leaf | Node(left: Tree<T>, ghost weight: nat, value: T, nameonly right: Tree<T> := Leaf) {
  predicate IsLeaf() { match this case Leaf => true case Node(_, _, _, _) => false }
}

codatatype Stream = More(head: int, tail: Stream)

datatype Outcome = Good(value: int) | Bad(string) {
  predicate IsFailure() { Bad? }
  function PropagateFailure(): Outcome { this }
  function Extract(): int requires Good? { value }
}

greatest predicate Positive[nat](s: Stream) { s.head > 0 && Positive(s.tail) }

greatest lemma Same(s: Stream) ensures s == s { assert s ==#[_k] s; }

trait Counter {
  var count: int
  method Tick() modifies this`count ensures count == old(count) + 1
}

class {:termination false} Clock extends Counter {
  const step := 1
  ghost var history: seq<int>, extra: map<int, set<int>>
  constructor () ensures count == 0 { count := 0; new; history := []; }
  constructor At(start: int) { count := start; }
  method Tick() modifies `count ensures count == old(count) + 1 { count := count + step; }
  twostate predicate Later() reads this { old(count) < count }
}

iterator Upto(n: nat) yields (i: nat)
  yield ensures i < n
{
  for k := 0 to n { yield k; }
}

function Double(n: nat): (twice: nat) ensures twice == 2 * n { n + n } by method { return 2 * n; }

opaque ghost predicate Sorted(s: seq<int>) {
  && (forall i, j {:trigger s[i], s[j]} | 0 <= i < j < |s| :: s[i] <= s[j])
  && (forall x <- s | x > 0 :: exists k :: 0 <= k < |s| && s[k] == x)
}

lemma Trivial(n: int) requires Known: n > 0 ensures n >= 0 { reveal Known; }

function Operands(s: seq<int>, w: bv8, t: (int, (bool, real))): Outcome
  requires |s| > 3
{
  var parts, text := s[1:1:], @"a ""quoted"" word" + "\n\U{1F600}" + ['\'', 'é'];
  var (a, (_, c)) := t;
  var got :- Good(s[0 := 1][..2][1..][0]);
  var pick := (x: int, y) requires y > 0 => x / y;
  var table := map k | 0 <= k < 3 :: k := multiset(s)[k] + |multiset{1, 1}| + |set e <- s :: e % 2|;
  assert {1} !! {2} && 1 !in {2} && ((w << 1) | (((w >> 1) & 1) ^ 2)) as int >= 0 <== true;
  Trivial(1);
  if t.1.1 > 1.5 then Good(got).(value := pick(a, 2)) else Good(|seq(2, i => i)| + |map[1 := 2].Keys|)
}

@IsolateAssertions
method Statements(n: nat, tree: Tree<int>) returns (r: Outcome, ghost g: int)
  decreases *
{
  var grid, row, clock := new int[2, n]((i, j) => i + j), new [] [1, 2], new Clock.At(start := 3);
  var x: int :| assume {:axiom} x > 0;
  g, r := *, Good(0);
  label Before:
  clock.Tick() by { assert true; }
  assert old@Before(clock.count) < clock.count && fresh(clock) && unchanged@Before(row) by { reveal Sorted(); }
  if * { x := 1; } else if x > 1 { } else { x := 2; }
  if { case x >= 0 => print x, "\n"; case x <= 0 => expect x < 1, "small"; }
  if k :| 0 <= k < n { g := k; }
  label Outside:
  while true invariant true decreases * modifies row {
    for i := n downto 0 { if i == 1 { break break; } else if i == 2 { continue Outside; } }
  }
  while decreases x { case x > 0 => x := x - 1; }
  forall i | 0 <= i < 2 { row[i] := 0; }
  forall i: nat ensures i + 1 > 0 { Trivial(i + 1); }
  match tree { case Leaf => case Node(Leaf | Node(_, _, _, _), _, -1, _) => x := 0; case _ => }
  calc <= { x; == { assert true; } x + 0; < x + 1; }
  opaque modifies {} ensures true { hide *; }
  modify row;
  assert (n + 1, 0 decreases to n, 1);
  var value :- expect r;
  :- assume {:axiom} Unit();
  return Good(value), 0;
}

datatype Status = Done | Failed { predicate IsFailure() { Failed? } }

method {:extern} {:axiom} Unit() returns (s: Status)
