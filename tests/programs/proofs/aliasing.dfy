method Shift(source: array<int>, target: array<int>)
  requires source.Length > 0 && target.Length > 0
  modifies target
  ensures target[0] == source[0] + 1
{
  target[0] := source[0] + 1;
}
