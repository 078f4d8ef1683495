// Options: --relax-definite-assignment
method Assumed(n: int) { ghost var {:assumption} fine: bool; assert fine; fine := fine && n > 0; }
