method FirstBlank(text: string) returns (position: nat)
  ensures position <= |text|
  ensures position < |text| ==> text[position] == ' '
  ensures forall k :: 0 <= k < position ==> text[k] != ' '
{
  position := 0;
  while position < |text|
    invariant position <= |text|
    invariant forall k :: 0 <= k < position ==> text[k] != ' '
  {
    if text[position] == ' ' {
      break;
    }
    position := position + 1;
  }
}
