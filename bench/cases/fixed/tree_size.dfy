datatype Tree = Leaf | Node(left: Tree, right: Tree)

function Size(tree: Tree): nat {
  if tree.Leaf? then 0 else Size(tree.left) + 1 + Size(tree.right)
}

method Count(tree: Tree) returns (nodes: nat)
  ensures nodes == Size(tree)
{
  match tree
  case Leaf =>
    nodes := 0;
  case Node(left, right) =>
    var before := Count(left);
    var after := Count(right);
    nodes := before + 1 + after;
}
