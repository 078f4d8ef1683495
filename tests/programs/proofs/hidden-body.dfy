opaque predicate IsOpen(hour: int) { 9 <= hour < 17 }

lemma Noon()
  ensures IsOpen(12)
{
}
