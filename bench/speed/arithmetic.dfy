// Counts the steps of Collatz sequences: integer arithmetic and branches.

method Main() {
  var total := 0;
  for start := 1 to 40000 {
    var n, steps := start, 0;
    while n != 1 && steps < 1000 {
      n := if n % 2 == 0 then n / 2 else 3 * n + 1;
      steps := steps + 1;
    }
    total := total + steps;
  }
  print total, "\n";
}
