class Stack {
  const slots: array<int>
  var height: nat

  constructor (capacity: nat)
    ensures height == 0 && slots.Length == capacity && fresh(slots)
  {
    slots := new int[capacity];
    height := 0;
  }

  method Pop() returns (top: int)
    requires 0 < height <= slots.Length
    modifies this
    ensures height == old(height) - 1 && top == slots[height]
  {
    height := height - 1;
    top := slots[height];
  }
}
