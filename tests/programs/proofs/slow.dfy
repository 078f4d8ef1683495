lemma {:resource_limit 200000} Cubes(x: nat, y: nat, z: nat)
  requires x > 0 && y > 0 && z > 0
{
  assert x + y > 1;
  assert x * x * x + y * y * y != z * z * z;
}
