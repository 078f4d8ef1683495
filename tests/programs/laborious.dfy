// Under a huge --effort, the search for a failing input goes on for hours.
method Laborious(a: seq<int>, n: nat) returns (s: int)
  ensures s >= 0
{
  s := 0;
  for i := 0 to 1000000000000 + n
    invariant s >= 0
  {
    s := (s + i + |a|) % 1000;
  }
}
