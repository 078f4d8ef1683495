method Cheaper(a: int, b: int) returns (price: int)
  ensures price <= a
{
  price := if a < b then a else b;
}

method Quote(list: int, offer: int) returns (quote: int)
  ensures quote <= offer
{
  quote := Cheaper(list, offer);
}
