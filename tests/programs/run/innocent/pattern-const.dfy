const width := 80
datatype Option = None | Some(v: int)
method Area(size: (nat, nat)) returns (a: nat) ensures a == size.0 * size.1 {
  var (width, height) := size;
  a := width * height;
}
function ParameterHidesIt(o: Option, width: int): int { match o case Some(width) => width case None => width }
class Box {
  const limit: int := 10
  function NotStatic(o: Option): int { match o case Some(limit) => limit case None => 0 }
}
