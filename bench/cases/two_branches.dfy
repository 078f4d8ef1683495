method Echo(x: int) returns (y: int)
  ensures x > 0 ==> y == x
{
  if x > 1 {
    y := x + 1;
    return y;
  }
  if x > 0 {
    y := x + 2;
    return y;
  }
  return x;
}
