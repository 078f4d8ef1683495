//! Expressions in an e-graph, so that the spellings of one predicate are one class, as are those of a shared part.

use std::sync::LazyLock;
use std::time::Duration;

use egg::{EGraph, Id, Rewrite, RewriteScheduler, Runner, SearchMatches, define_language, rewrite};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cancellation::checkpoint;
use crate::dafny::syntax::ast::{BinaryOp, Expr, ExprKind, UnaryOp};
use crate::dafny::syntax::parser;
use crate::dafny::syntax::walk::Syntax;
use crate::sorting::SharedSort;

/// The rewrites only permute operands, so they saturate well within these.
const MOST_ITERATIONS: usize = 8;
const MOST_NODES: usize = 500_000;

define_language! {
    enum Node {
        "!" = Not(Id),
        "&&" = And([Id; 2]),
        "||" = Or([Id; 2]),
        "==>" = Implies([Id; 2]),
        "==" = Equal([Id; 2]),
        "*" = Times([Id; 2]),
        // These three are of numbers alone: sets have no total order, and `+` on sequences does not commute.
        "<" = Less([Id; 2]),
        "<=" = AtMost([Id; 2]),
        "+" = Plus([Id; 2]),
        // The label is a number of this graph's own, since egg's symbols are global and never freed.
        Other(u32, Vec<Id>),
    }
}

static REWRITES: LazyLock<Vec<Rewrite<Node, ()>>> = LazyLock::new(|| {
    vec![
        rewrite!("double negation"; "(! (! ?a))" => "?a"),
        rewrite!("total order"; "(<= ?a ?b)" => "(! (< ?b ?a))"),
        rewrite!("implication"; "(==> ?a ?b)" => "(|| (! ?a) ?b)"),
        rewrite!("swap and"; "(&& ?a ?b)" => "(&& ?b ?a)"),
        rewrite!("swap or"; "(|| ?a ?b)" => "(|| ?b ?a)"),
        rewrite!("swap equal"; "(== ?a ?b)" => "(== ?b ?a)"),
        rewrite!("swap times"; "(* ?a ?b)" => "(* ?b ?a)"),
        rewrite!("swap plus"; "(+ ?a ?b)" => "(+ ?b ?a)"),
    ]
});

/// An expression that was added: its node, and those of all its subexpressions and itself.
pub struct Added {
    root: Id,
    parts: Vec<Id>,
}

#[derive(Default)]
pub struct Graph {
    graph: EGraph<Node, ()>,
    labels: FxHashMap<String, u32>,
    numbers: FxHashSet<Id>,
}

/// Applies every rewrite in every round, and looks for a cancellation between them.
struct EveryRewrite;

impl RewriteScheduler<Node, ()> for EveryRewrite {
    fn search_rewrite<'a>(
        &mut self,
        _: usize,
        graph: &EGraph<Node, ()>,
        rewrite: &'a Rewrite<Node, ()>,
    ) -> Vec<SearchMatches<'a, Node>> {
        checkpoint();
        rewrite.search(graph)
    }

    fn apply_rewrite(
        &mut self,
        _: usize,
        graph: &mut EGraph<Node, ()>,
        rewrite: &Rewrite<Node, ()>,
        matches: Vec<SearchMatches<Node>>,
    ) -> usize {
        checkpoint();
        rewrite.apply(graph, &matches).len()
    }
}

impl Graph {
    /// Says that an expression is a number, before any that holds it is added.
    pub fn declare_number(&mut self, text: &str) {
        let added = self.add(text);
        self.numbers.insert(added.root);
    }

    pub fn add(&mut self, text: &str) -> Added {
        let mut parts = Vec::new();
        let root = match parser::parse_expr(text, &mut 0) {
            Some(expr) => self.expr(&expr, text, &mut parts),
            None => self.other(text, Vec::new()),
        };
        Added { root, parts }
    }

    /// Applies the rewrites. The limits are counts and never the clock, so the classes are the same on every run.
    pub fn saturate(self) -> Classes {
        let runner = Runner::default().with_egraph(self.graph).with_scheduler(EveryRewrite);
        let runner = runner.with_iter_limit(MOST_ITERATIONS).with_node_limit(MOST_NODES).with_time_limit(Duration::MAX);
        Classes { graph: runner.run(REWRITES.iter()).egraph, numbers: FxHashMap::default() }
    }

    fn other(&mut self, label: &str, children: Vec<Id>) -> Id {
        let label = self.labels.get(label).copied().unwrap_or_else(|| {
            self.labels.insert(label.to_owned(), self.labels.len() as u32);
            self.labels.len() as u32 - 1
        });
        self.graph.add(Node::Other(label, children))
    }

    fn expr(&mut self, expr: &Expr, text: &str, parts: &mut Vec<Id>) -> Id {
        let expr = expr.without_parens();
        let mut children = Vec::new();
        Syntax::Expr(expr).for_each_child(&mut |child| {
            if let Syntax::Expr(child) = child {
                children.push(self.expr(child, text, parts));
            }
        });
        let id = match (&expr.kind, children.as_slice()) {
            (ExprKind::Unary(UnaryOp::Not, _), &[operand]) => self.graph.add(Node::Not(operand)),
            (ExprKind::Unary(op, _), _) => self.other(&format!("{op:?}()"), children),
            (ExprKind::Binary(operator, ..), &[left, right]) => self.binary(operator.op, left, right),
            (ExprKind::Chain(_, operators), _) => {
                let links = operators.iter().zip(children.windows(2));
                let links: Vec<Id> = links.map(|(operator, pair)| self.binary(operator.op, pair[0], pair[1])).collect();
                parts.extend(&links);
                let all = links.into_iter().reduce(|left, right| self.graph.add(Node::And([left, right])));
                all.unwrap_or_default()
            }
            // A field is the same with `this.` before it as without.
            (ExprKind::Select(object, name, _), _) if matches!(object.kind, ExprKind::This) => {
                parts.pop();
                self.other(&name.text, Vec::new())
            }
            (ExprKind::Select(_, name, _), _) => self.other(&format!(".{}", name.text), children),
            (ExprKind::Index(..), _) => self.other("[_]", children),
            (ExprKind::Call { args, label: None, .. }, _) if args.iter().all(|arg| arg.name.is_none()) => {
                self.other("(_)", children)
            }
            _ => self.other(text.get(expr.span.range()).unwrap_or(text), children),
        };
        if matches!(
            expr.kind,
            ExprKind::Int(_) | ExprKind::Real(_) | ExprKind::Unary(UnaryOp::Size | UnaryOp::Negate, _)
        ) {
            self.numbers.insert(id);
        }
        parts.push(id);
        id
    }

    fn binary(&mut self, op: BinaryOp, left: Id, right: Id) -> Id {
        let of_numbers = self.numbers.contains(&left) || self.numbers.contains(&right);
        let node = match op {
            BinaryOp::Gt => return self.binary(BinaryOp::Lt, right, left),
            BinaryOp::Ge => return self.binary(BinaryOp::Le, right, left),
            BinaryOp::Ne => Node::Not(self.binary(BinaryOp::Eq, left, right)),
            BinaryOp::NotIn => Node::Not(self.binary(BinaryOp::In, left, right)),
            BinaryOp::Explies => Node::Implies([right, left]),
            BinaryOp::Implies => Node::Implies([left, right]),
            BinaryOp::And => Node::And([left, right]),
            BinaryOp::Or => Node::Or([left, right]),
            BinaryOp::Eq | BinaryOp::Iff => Node::Equal([left, right]),
            BinaryOp::Mul => Node::Times([left, right]),
            BinaryOp::Lt if of_numbers => Node::Less([left, right]),
            BinaryOp::Le if of_numbers => Node::AtMost([left, right]),
            BinaryOp::Add if of_numbers => Node::Plus([left, right]),
            _ => return self.other(op.symbol(), vec![left, right]),
        };
        self.graph.add(node)
    }
}

pub struct Classes {
    graph: EGraph<Node, ()>,
    /// Classes are numbered in the order in which they are asked for.
    numbers: FxHashMap<Id, (u32, bool)>,
}

impl Classes {
    /// The number that an expression shares with its negation, and a flag that tells the two apart.
    pub fn of(&mut self, expr: &Added) -> (u32, bool) {
        self.number(expr.root)
    }

    /// The numbers of its subexpressions and of itself, ascending.
    pub fn parts(&mut self, expr: &Added) -> Vec<u32> {
        let mut parts: Vec<u32> = expr.parts.iter().map(|&part| self.number(part).0).collect();
        parts.order();
        parts.dedup();
        parts
    }

    fn number(&mut self, id: Id) -> (u32, bool) {
        let (id, next) = (self.graph.find(id), self.numbers.len() as u32);
        if let Some(&known) = self.numbers.get(&id) {
            return known;
        }
        let negated = self.graph[id].iter().find_map(|node| if let Node::Not(of) = node { Some(*of) } else { None });
        if let Some(opposite) = negated.or_else(|| self.graph.lookup(Node::Not(id))) {
            self.numbers.insert(self.graph.find(opposite), (next, false));
        }
        self.numbers.insert(id, (next, true));
        (next, true)
    }
}
