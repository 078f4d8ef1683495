opaque function Twice(n: int): int { 2 * n }

lemma TwiceAdds(a: int, b: int)
  ensures Twice(a + b) == 2 * a + 2 * b
{
  calc {
    Twice(a + b);
    2 * (a + b);
    2 * a + 2 * b;
  }
}
