method Grow(n: nat) returns (cells: array<int>)
{
  cells := new int[1];
  for i := 0 to n
    invariant cells.Length > 0
  {
    cells[0] := i;
    cells := new int[i + 1];
  }
}
