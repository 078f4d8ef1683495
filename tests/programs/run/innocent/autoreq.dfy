function Inverse(x: int): int requires x != 0 { 100 / x }
function {:autoReq} Twice(x: int): int { 2 * Inverse(x) }
