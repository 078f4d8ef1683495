method Clear(grid: array2<bool>)
  modifies grid
  ensures forall r, c :: 0 <= r < grid.Length0 && 0 <= c < grid.Length1 ==> !grid[r, c]
{
  for row := 0 to grid.Length0
    invariant forall r, c :: 0 <= r < row && 0 <= c < grid.Length1 ==> !grid[r, c]
  {
    var column := row;
    while column < grid.Length1
      invariant forall r, c :: 0 <= r < row && 0 <= c < grid.Length1 ==> !grid[r, c]
      invariant forall c :: 0 <= c < column && c < grid.Length1 ==> !grid[row, c]
    {
      grid[row, column] := false;
      column := column + 1;
    }
  }
}
