function Doubled(n: nat): nat { if n == 0 then 0 else Doubled(n - 1) + 2 }

lemma {:induction false} DoubledIsTwice(n: nat)
  ensures Doubled(n) == 2 * n
{
}
