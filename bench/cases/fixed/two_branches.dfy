method Echo(x: int) returns (y: int)
  ensures x > 0 ==> y == x
{
  if x > 1 {
    y := x;
    return y;
  }
  if x > 0 {
    y := x;
    return y;
  }
  return x;
}
