method Magnitude(x: int) returns (m: int)
  ensures m == x || m == -x
{
  m := if x < 0 then -x else x;
}

method Blocks(dx: int, dy: int) returns (blocks: int)
  ensures blocks >= 0
{
  var across := Magnitude(dx);
  var up := Magnitude(dy);
  blocks := across + up;
}
