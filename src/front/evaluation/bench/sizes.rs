//! The sizes of a case's file and of its members, which EXAM divides by.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use crate::dafny::syntax::ast::{ExprKind, MemberKind, StmtKind};
use crate::dafny::syntax::walk::Syntax;
use crate::dafny::{Program, SourceFile};
use crate::front::evaluation::code;
use crate::front::evaluation::results::Size;
use crate::queries::{Error, Options};

#[derive(Default)]
pub struct Sizes {
    pub file: Size,
    /// Methods and functions that are not ghost.
    pub members: u32,
    /// With the labelled line, which a search must be able to reach even if it is a brace or a clause.
    executable: BTreeSet<u32>,
    /// The first and last line of the body that holds the labelled line.
    holder: Option<(u32, u32)>,
}

impl Sizes {
    pub fn of(path: &Path, bytes: Vec<u8>, options: &Options, labels: &[u32]) -> Result<Sizes, Error> {
        let file = Arc::new(SourceFile::parse(path, bytes, options.dialect()));
        let lines = &file.lines;
        if let Some(label) =
            labels.iter().find(|&&label| label > lines.count() && file.errors.iter().all(|e| !e.is_limit))
        {
            let count = lines.count();
            return Err(Error::Input(format!("line {label} is labelled, but the file has {count}; mend cases.tsv")));
        }
        let mut sizes = Sizes { executable: labels.iter().copied().take(1).collect(), ..Sizes::default() };
        for member in Program::new(vec![file.clone()]).members() {
            let decl = &*member.decl;
            let opening = decl.block().map(|block| block.span.start).or_else(|| {
                // A function's tree does not hold its braces.
                let brace = file.token_at(decl.expr()?.span.start).checked_sub(1)?;
                Some(file.tokens[brace].span.start)
            });
            let body = opening.map(|opening| (lines.line(opening), lines.line(decl.span.end - 1)));
            let holds =
                |&(open, close): &(u32, u32)| labels.first().is_some_and(|label| (open..=close).contains(label));
            sizes.holder = sizes.holder.or(body.filter(holds));
            sizes.members += u32::from(code::is_compiled(decl) && decl.kind != MemberKind::Const);

            let mut pending: Vec<Syntax> = code::body(decl).into_iter().collect();
            while let Some(node) = pending.pop() {
                let runs = match node {
                    Syntax::Stmt(stmt) => !matches!(stmt.kind, StmtKind::Block(_) | StmtKind::Label { .. }),
                    Syntax::Expr(expr) => !matches!(expr.kind, ExprKind::After(..)),
                    _ => false,
                };
                sizes.executable.extend(runs.then(|| lines.line(node.span().start)));
                node.for_each_child(&mut |child| pending.extend((!code::is_proof(child, node)).then_some(child)));
            }
        }
        sizes.file = Size { lines: lines.count(), executable: sizes.executable.len() as u32 };
        Ok(sizes)
    }

    /// Both ends count.
    pub fn between(&self, (first, last): (u32, u32)) -> Size {
        Size { lines: last - first + 1, executable: self.executable.range(first..=last).count() as u32 }
    }

    /// The body that holds the labelled line, whether it fails or not.
    pub fn method(&self) -> Option<Size> {
        self.holder.map(|body| self.between(body))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "function Twice(n: int): int
{
  assert true;
  2 * n
}
lemma Plain() { var unused := 0; }
method Count(n: nat) returns (i: int)
  ensures i == n
{
  i := 0; // counts
  ghost var start := i;
  while i < n
    invariant i <= n
  {
    i := i +
      1;
  }
}
";

    fn sizes(source: &str, label: u32) -> Result<Sizes, Error> {
        Sizes::of(Path::new("a.dfy"), source.into(), &Options::default(), &[label])
    }

    #[test]
    fn contracts_proofs_and_braces_are_not_executable() {
        for line_break in ["\n", "\r\n", "\r"] {
            let sizes = sizes(&SOURCE.replace('\n', line_break), 10).unwrap();
            assert_eq!(sizes.executable, BTreeSet::from([4, 10, 12, 15, 16]));
            assert_eq!((sizes.file, sizes.members), (Size { lines: 18, executable: 5 }, 2));
            assert_eq!(sizes.method(), Some(Size { lines: 10, executable: 4 }));
        }
    }

    #[test]
    fn the_labelled_line_is_always_in_scope() {
        assert_eq!(sizes(SOURCE, 3).unwrap().method(), Some(Size { lines: 4, executable: 2 }));
        assert_eq!(sizes(SOURCE, 8).unwrap().method(), None);
        assert!(sizes(SOURCE, 19).is_err_and(|error| error.to_string().contains("the file has 18")));
    }
}
