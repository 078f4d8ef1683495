function Evens(s: seq<int>): nat {
  if s == [] then 0 else Evens(s[..|s| - 1]) + if s[|s| - 1] % 2 == 0 then 1 else 0
}

method CountEven(s: seq<int>) returns (count: nat)
  ensures count == Evens(s)
{
  count := 0;
  for i := 0 to |s|
    invariant count == Evens(s[..i])
  {
    assert s[..i + 1][..i] == s[..i];
    if s[i] % 2 != 0 {
      count := count + 1;
    }
  }
  assert s[..|s|] == s;
}
