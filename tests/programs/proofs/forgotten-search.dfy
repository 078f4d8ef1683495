method HasVacancy(rooms: array<bool>) returns (free: bool)
  ensures !free ==> forall i :: 0 <= i < rooms.Length ==> rooms[i]
{
  for i := 0 to rooms.Length
  {
    if !rooms[i] {
      return true;
    }
  }
  return false;
}
