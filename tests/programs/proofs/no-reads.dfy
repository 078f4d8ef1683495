function First(prices: array<int>, spare: array<int>): int
  requires prices.Length > 0
{
  prices[0]
}
