method LastItem(items: seq<int>) returns (item: int)
  requires |items| > 0
  ensures item in items
{
  item := items[|items| - 1];
}
