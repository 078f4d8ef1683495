method Drain(litres: nat) returns (trips: int)
  ensures trips == litres
{
  trips := 0;
  while trips < litres
  {
    trips := trips + 1;
  }
}
