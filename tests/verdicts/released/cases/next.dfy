method Next(n: int) returns (r: int)
  ensures r == n + 1
{
  r := n - 1;
}
