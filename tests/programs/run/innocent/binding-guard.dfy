ghost function Pick(s: set<int>): int { if x :| x in s then x else 0 }
method Keep(s: set<int>) returns (ghost r: int) ensures r == Pick(s) { r := Pick(s); }
