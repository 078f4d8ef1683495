datatype Status = Ok | Bad {
  predicate IsFailure() { Bad? }
  function PropagateFailure(): Status { this }
}
method Read() returns (s: Status, count: int) ensures count == 3 { return Bad, 3; }
method Use() returns (s: Status, count: int) ensures count == 3 {
  count :- Read();
  s := Ok;
}
