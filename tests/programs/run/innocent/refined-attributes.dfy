abstract module Plan {
  class {:autocontracts} Store {
    var size: int
    ghost predicate Valid() { Sound() }
    ghost predicate {:autocontracts false} Sound() reads this, Repr
  }
}
module Built refines Plan {
  class Store ... { ghost predicate Sound() { size >= 0 } }
}
