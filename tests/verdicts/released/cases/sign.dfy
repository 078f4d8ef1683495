method Sign(x: int, strict: bool) returns (s: int, calls: int)
  ensures x < 0 ==> s == -1
  ensures x >= 0 ==> s == 1
{
  calls := 0;
  if strict {
    calls := 1;
  }
  if x < 0 {
    s := 1;
  } else {
    s := 1;
  }
}
