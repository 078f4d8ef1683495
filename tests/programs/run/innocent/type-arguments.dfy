// Objects of one class with different type arguments are different objects.
class Crate<T> { }
method Apart(a: Crate<int>, b: Crate<bool>) { assert a as object != b; }
method NoneEqual(a: Crate<int>) { var o: object := a; assert forall b: Crate<char> :: b as object != o; }
trait Holder<T> extends object { var held: T }
class Counter extends Holder<int> { }
class Flag extends Holder<()> { }
method Unit(h: Holder<()>) { assert h.held == (); }
