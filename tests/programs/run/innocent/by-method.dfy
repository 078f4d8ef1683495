function Count(n: nat): nat
  decreases n
{
  if n == 0 then 0 else 1 + Count(n - 1)
} by method {
  return Fast(n);
}

function Fast(n: nat): nat
  decreases n
{
  Count(n)
} by method {
  CountIs(n);
  return n;
}

lemma CountIs(n: nat) ensures Count(n) == n {}
