method Largest(temps: seq<int>) returns (best: int)
  requires |temps| > 0
  ensures best in temps && forall t :: t in temps ==> t <= best
{
  best := temps[0];
  for i := 0 to |temps|
    invariant forall k :: 0 <= k < i ==> temps[k] <= best
    invariant best in temps
  {
    if temps[i] > best {
      best := temps[i];
    }
  }
}
