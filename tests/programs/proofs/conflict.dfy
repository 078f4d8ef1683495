method Between(low: int, high: int) returns (middle: int)
  requires low < high
  ensures middle - low <= high - low + 5
  ensures low < middle
  ensures middle < high
{
  middle := low + 1;
}
