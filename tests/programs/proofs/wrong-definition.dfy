ghost predicate Commutes(n: int) {
  forall x: int :: x * n == n * x
}

ghost predicate Divides(n: int)
  requires n > 0
{
  && n / n == 1
  && n % n == 1
}

lemma Basics(n: int)
  requires n > 0 && Commutes(n)
  ensures Divides(n)
{
}
