method Count(limit: nat) returns (n: int)
  ensures n == limit
{
  n := 0;
  while n < limit
    invariant n < limit
  {
    n := n + 1;
  }
}
