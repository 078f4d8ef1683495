// A constructor comes before a module's function of the same name.
datatype T = Node(v: int)
function Node(v: int): T { T.Node(v + 1) }
class K { static function Make(): (t: T) ensures t.v == 1 { Node(1) } }
// Dafny infers the subset type.
type Even = x: int | x % 2 == 0
method Havoc(e: Even) { var x := e; x := *; assert x % 2 == 0; }
class Cell<X(0)> { var val: X }
method Inferred() { var c := new Cell; var d: Cell<nat> := c; assert c.val >= 0; }
// A synonym hides the type arguments from `is`.
type Ints = array<int>
method Test() { var o: object := new bool[1]; assert !(o is Ints); }
// `by method`: function values, and a cycle that Dafny does not have.
function Inc(x: int): int { x + 1 }
function Get(): int -> int { Inc } by method { return Inc; }
function F(n: nat): nat decreases n { G(n) } by method { return n; }
function G(n: nat): nat decreases n { n } by method { return F(n); }
// A ghost component is part of a tuple's type.
method Apart(a: array<(int, int)>, b: array<(int, ghost int)>) { assert a as object != b; }
// After dispatch, U is int and not five values.
trait Full<X> { ghost predicate IsFull() }
class Bag<U(!new)> extends Full<U> {
  ghost const s: set<U>
  constructor(ghost t: set<U>) ensures s == t { s := t; }
  ghost predicate IsFull() { forall u: U :: u in s }
}
method Dispatch() { var b := new Bag<int>({0, 1, 2, 3, 4}); var f: Full<int> := b; assert 7 !in b.s; assert !b.IsFull(); assert !f.IsFull(); }
