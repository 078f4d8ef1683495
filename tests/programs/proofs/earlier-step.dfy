opaque function Twice(n: int): int { 2 * n }

lemma Doubles(n: int)
  ensures Twice(n) == n + n
{
  reveal Twice();
}

lemma Quadruples(n: int)
{
  Doubles(n);
  var twice := Twice(n);
  assert Twice(twice) == 4 * n;
}
