method Mirror(a: array<int>)
  modifies a
  ensures forall k :: 0 <= k < a.Length ==> a[k] == old(a[a.Length - 1 - k])
{
  var left := 0;
  while left < a.Length / 2
    invariant left <= a.Length / 2
    invariant forall k :: 0 <= k < left || a.Length - left <= k < a.Length ==> a[k] == old(a[a.Length - 1 - k])
    invariant forall k :: left <= k < a.Length - left ==> a[k] == old(a[k])
  {
    var right := a.Length - 1 - left;
    a[left], a[right] := a[right], a[left];
    left := left + 1;
  }
}
