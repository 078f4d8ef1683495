method Triple(n: nat) returns (total: nat)
  ensures total == 3 * n
{
  total := 0;
  var i := 0;
  while i < n
    invariant i <= n
    invariant total == 3 * i
  {
    total := total + 3;
    i := i + 1;
  }
}
