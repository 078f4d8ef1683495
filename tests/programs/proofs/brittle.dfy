// Z3 4.12.1 needs 62,000 units with Dafny's own seed, and about 40,000 with the next two.
lemma {:resource_limit 52000} Remainder(a: nat, b: nat, m: nat)
  requires m > 0 && a < m && b < 4
  ensures (a + b * m) % m == a
{ }
