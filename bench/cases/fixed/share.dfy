method Divide(total: nat, parts: nat) returns (each: nat)
  requires parts > 0
  ensures each == total / parts
{
  each := total / parts;
}

method Share(sweets: nat, children: nat) returns (each: nat)
  ensures children == 0 ==> each == 0
  ensures children > 0 ==> each == sweets / children
{
  if children == 0 {
    return 0;
  }
  each := Divide(sweets, children);
}
