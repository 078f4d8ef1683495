method Average(total: int, samples: nat) returns (known: bool, mean: int)
  ensures known <==> samples != 0
  ensures known ==> mean == total / samples
{
  known, mean := false, 0;
  if samples >= 0 {
    known := true;
    mean := total / samples;
  }
}
