// Each method gives one trace: the state at the end of its first loop's body.

method Sum(a: seq<nat>) returns (total: int) {
  total := 0;
  var i := 0;
  while i < |a| { total := total + a[i]; i := i + 1; }
}

method Largest(a: array<int>) returns (best: int)
  requires a.Length > 0
{
  best := a[0];
  var i := 0;
  while i < a.Length { if a[i] > best { best := a[i]; } i := i + 1; }
}

method Root(n: nat) returns (root: int) {
  root := 0;
  var square, odd := 0, 1;
  while square + odd <= n { square := square + odd; odd := odd + 2; root := root + 1; }
}

method Share(n: nat) returns (left: int, boxes: int) {
  left, boxes := n, 0;
  var packed := 0;
  while left >= 3 { left := left - 3; boxes := boxes + 1; packed := packed + 3; }
}

method Bisect(a: seq<int>, key: int) returns (low: int)
  requires forall j, k :: 0 <= j < k < |a| ==> a[j] <= a[k]
{
  low := 0;
  var high := |a|;
  while low < high {
    var middle := (low + high) / 2;
    if a[middle] < key { low := middle + 1; } else { high := middle; }
  }
}

method Raise(a: array<int>, by': nat)
  modifies a
{
  var i := 0;
  while i < a.Length { a[i] := a[i] + by'; i := i + 1; }
}

method Signs(a: seq<int>) returns (signs: seq<int>, negative: int, other: int) {
  signs, negative, other := [], 0, 0;
  while |signs| < |a| {
    var isNegative := a[|signs|] < 0;
    if isNegative { signs, negative := signs + [-1], negative + 1; } else { signs, other := signs + [1], other + 1; }
  }
}

method Find(a: seq<int>, key: int) returns (found: bool)
  requires key in a
{
  found := false;
  var i, searching := 0, true;
  while searching && i < |a| { found := a[i] == key; searching := !found; i := i + 1; }
}

method Evens(n: nat) returns (evens: seq<int>) {
  evens := [];
  var next := 0;
  while next < n { evens := evens + [next]; next := next + 2; }
}

method Distinct(a: seq<nat>) returns (seen: set<int>) {
  seen := {};
  var i := 0;
  while i < |a| { var item := a[i]; seen := seen + {item}; i := i + 1; }
}
