method Digits(n: nat) returns (digits: nat)
  ensures digits >= 1
{
  digits := 1;
  var rest := n;
  while rest >= 10
    decreases rest
  {
    digits := digits + 1;
  }
}
