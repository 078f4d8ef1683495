class {:autocontracts} Cell {
  var n: int
  ghost predicate Valid() { n > 0 }
  constructor() { n := 1; }
  function Get(): int { n }
}
class {:autocontracts} Holder {
  var cell: Cell
  constructor() { cell := new Cell(); }
  ghost predicate Valid() { true }
  function Peek(): int { cell.Get() }
}
class {:autocontracts} Node {
  var next: Node?
  constructor() { next := null; }
  function Length(): nat { if next == null then 1 else 1 + next.Length() }
}
