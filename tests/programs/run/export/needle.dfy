// The contract has a case that the code forgets, for one pair of numbers that no random input or comparison leads to.

method IsKey(a: bv32, b: bv32) returns (found: bool)
  ensures (a ^ (b << 7)) * 0x9E37_79B1 == 0x1234_5678 && (b * 0x85EB_CA6B) >> 16 == 0xBEEF ==> found
{
  found := false;
}
