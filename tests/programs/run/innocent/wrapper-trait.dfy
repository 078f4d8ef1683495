module Shapes { trait {:termination false} Shape { function Area(): int } }
module Wrappers {
  import opened Shapes
  class Unit extends Shape { constructor() {} function Area(): int { 1 } }
  class Doubled extends Shape {
    const inner: Shape
    constructor(s: Shape) { inner := s; }
    function Area(): int { 2 * inner.Area() }
  }
}
