class Wallet {
  var coins: nat
  var spent: nat

  constructor (start: nat)
    ensures coins == start && spent == 0
  {
    coins, spent := start, 0;
  }

  method Pay(price: nat) returns (paid: bool)
    modifies this
    ensures paid <==> price <= old(coins)
    ensures paid ==> coins == old(coins) - price
    ensures coins + spent == old(coins + spent)
  {
    paid := price <= coins;
    if paid {
      coins := coins - price;
    }
  }
}
