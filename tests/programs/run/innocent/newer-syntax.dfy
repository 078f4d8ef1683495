method Reals() { assert 1.25e2 == 125. && 5e-1 == .5 && .2_5e1 == 2.5 && 12.5e-3 == 0.0125 && 3e0.Floor == 3; }
class Named { constructor 1_0() { } }
method Digits() { var n := new Named.1_0(); }
method Jumps() { for i := 0 to 3 { if i == 1 { continue {:isolate}; } } }
lemma Square(n: int) ensures n * n >= 0 { }
function Proved(n: int): nat { forall k | k == n { Square(k); } n * n }
method Matched(b: bool) { match Square(1); b { case true => case false => } }
