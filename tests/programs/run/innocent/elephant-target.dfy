datatype R = Ok(v: int) | Bad {
  predicate IsFailure() { Bad? }
  function PropagateFailure(): R { this }
  function Extract(): int requires Ok? { v }
}
class Cursor { var at: int }
method Next(c: Cursor) returns (r: R) modifies c ensures r == Ok(7) { c.at := c.at + 1; r := Ok(7); }
method Fill(a: array<int>, c: Cursor) returns (r: R)
  requires 0 <= c.at < a.Length modifies a, c ensures a[old(c.at)] == 7
{
  a[c.at] :- Next(c);
  r := Ok(0);
}
