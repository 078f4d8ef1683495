method Tiles(rows: nat, columns: nat) returns (laid: int)
  ensures laid == rows * columns
{
  laid := 0;
  for row := 0 to rows
    invariant laid == row * columns
  {
    var inRow := 0;
    while inRow < columns
    {
      inRow := inRow + 1;
    }
    laid := laid + inRow;
  }
}
