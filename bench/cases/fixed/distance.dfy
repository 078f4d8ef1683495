function Distance(a: int, b: int): (d: int)
  ensures d >= 0
  ensures a + d == b || b + d == a
{
  if a == b then
    0
  else if a < b then
    b - a
  else
    a - b
}
