// Insertion sort of pseudo-random numbers: array reads and writes.

method Sort(a: array<int>)
  modifies a
{
  for i := 0 to a.Length {
    var j := i;
    while j > 0 && a[j - 1] > a[j] {
      a[j - 1], a[j] := a[j], a[j - 1];
      j := j - 1;
    }
  }
}

method Main() {
  var a := new int[4000];
  var state := 1;
  for i := 0 to a.Length {
    state := (state * 1103515245 + 12345) % 2147483648;
    a[i] := state / 65536;
  }
  Sort(a);
  var checksum := 0;
  for i := 0 to a.Length {
    checksum := (checksum * 31 + a[i]) % 1000003;
  }
  print checksum, "\n";
}
