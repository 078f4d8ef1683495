method LastItem(items: seq<int>) returns (item: int)
  ensures item in items
{
  item := items[|items| - 1];
}
