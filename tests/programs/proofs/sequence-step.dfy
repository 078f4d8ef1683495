function Total(bills: seq<int>): int {
  if bills == [] then 0 else Total(bills[..|bills| - 1]) + bills[|bills| - 1]
}

method Add(bills: seq<int>) returns (total: int)
  ensures total == Total(bills)
{
  total := 0;
  for i := 0 to |bills|
    invariant total == Total(bills[..i])
  {
    total := total + bills[i];
  }
}
