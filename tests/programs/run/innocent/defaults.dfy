trait Base { function Id(x: int := 1): int ensures Id(x) == x }
class Impl extends Base { function Id(x: int := 2): int ensures Id(x) == x { x } }
method Use(b: Base) returns (r: int) ensures r == 1 { r := b.Id(); }
function Sum(n: nat, from: int := step, step: int := 1): int { if n == 0 then from else Sum(n - 1) }
