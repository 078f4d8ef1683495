ghost predicate P(x: int, y: int) { x + y == y + x }
lemma One(x: int, y: int) ensures P(x, y) {}
lemma All() ensures forall x, y :: P(x, y) { forall x, y { One(x, y); } }
class C { var 0: int }
