datatype Option = None | Some(items: seq<int>)
predicate AllPositive(os: seq<Option>) { forall o <- os | o.Some?, x <- o.items :: x > 0 }
function Gather(keys: set<int>, m: map<int, set<int>>): set<int> { set k <- keys | k in m, v <- m[k] :: v }
