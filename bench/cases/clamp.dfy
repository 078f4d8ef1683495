method Clamp(x: int, low: int, high: int) returns (y: int)
  requires low <= high
  ensures x < low ==> y == low
  ensures x > high ==> y == high
  ensures low <= x <= high ==> y == x
{
  if x < low {
    y := low;
  } else if x > high {
    y := low;
  } else {
    y := x;
  }
}
