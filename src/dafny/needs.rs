//! Which parts of a project a file can depend on.
//!
//! The files of a project need no `include`, so this goes by names: a module is needed once every part of its path has
//! been mentioned. That may take too much, but never too little.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::syntax::ast::{Decl, TypeDeclKind};
use super::syntax::lexer::TokenKind;
use super::{SourceFile, Span};

/// Stands for the module that holds what is outside all others. No token is spelt so.
const DEFAULT_MODULE: &[u8] = b"";

/// Declarations that are taken or left together.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    file: &'a SourceFile,
    decls: &'a [Decl],
    pub span: Span,
}

impl<'a> Part<'a> {
    pub fn whole(file: &'a SourceFile) -> Part<'a> {
        Part { file, decls: &file.tree.decls, span: Span::new(0, file.bytes.len() as u32) }
    }

    /// A part for each module, if the file holds nothing else.
    pub fn modules(file: &'a SourceFile) -> Vec<Part<'a>> {
        let part = |decl: &'a Decl| match decl {
            Decl::Module(module) => Some(Part { file, decls: std::slice::from_ref(decl), span: module.span }),
            _ => None,
        };
        file.tree.decls.iter().map(part).collect::<Option<_>>().unwrap_or_else(|| vec![Part::whole(file)])
    }

    /// The sets of names by which the part can be reached.
    fn paths(self) -> Vec<Vec<&'a [u8]>> {
        let mut paths = Vec::new();
        for decl in self.decls {
            match decl {
                Decl::Module(module) => paths.push(module.path.iter().map(|name| name.text.as_bytes()).collect()),
                Decl::Member(member) => paths.push(vec![DEFAULT_MODULE, member.name.text.as_bytes()]),
                Decl::Type(ty) => {
                    let variants =
                        if let TypeDeclKind::Datatype { variants, .. } = &ty.kind { &variants[..] } else { &[] };
                    let names = variants.iter().map(|variant| &variant.name).chain([&ty.name]);
                    paths.extend(names.map(|name| vec![DEFAULT_MODULE, name.text.as_bytes()]));
                }
                Decl::Import(_) | Decl::Export(_) | Decl::Field(_) => paths.push(vec![DEFAULT_MODULE]),
            }
        }
        paths
    }

    fn words(self) -> impl Iterator<Item = &'a [u8]> {
        let tokens = self.file.tokens_in(self.span).iter().filter(|token| token.kind == TokenKind::Word);
        let words = tokens.map(|token| self.file.slice(token.span)).flat_map(|word| {
            [Some(word), word.strip_suffix(b"?"), word.strip_prefix(b"reveal_")].into_iter().flatten()
        });
        words.chain(self.decls.iter().any(|decl| !matches!(decl, Decl::Module(_))).then_some(DEFAULT_MODULE))
    }
}

/// Parts with an index of their names, so that a question costs what it reaches and not what is on offer.
pub struct Offer<'a> {
    parts: Vec<Part<'a>>,
    /// Each with the index of its part.
    paths: Vec<(usize, Vec<&'a [u8]>)>,
    /// Indices of paths by their last name, which is the one that fewest others share.
    ending_in: FxHashMap<&'a [u8], Vec<usize>>,
    holding: FxHashMap<&'a [u8], Vec<usize>>,
}

impl<'a> Offer<'a> {
    pub fn new(parts: Vec<Part<'a>>) -> Offer<'a> {
        let numbered = parts.iter().enumerate();
        let paths: Vec<_> =
            numbered.flat_map(|(index, part)| part.paths().into_iter().map(move |it| (index, it))).collect();
        let [mut ending_in, mut holding]: [FxHashMap<_, Vec<usize>>; 2] = Default::default();
        for (index, (_, path)) in paths.iter().enumerate() {
            path.last().into_iter().for_each(|&name| ending_in.entry(name).or_default().push(index));
            path.iter().for_each(|&name| holding.entry(name).or_default().push(index));
        }
        Offer { parts, paths, ending_in, holding }
    }

    /// The indices of the parts that those `taken` can depend on.
    pub fn needed_by(&self, taken: &[Part<'a>]) -> BTreeSet<usize> {
        let (mut needed, mut pending) = (BTreeSet::new(), taken.to_vec());
        let (mut mentioned, mut declared, mut imported) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
        // Paths whose last name has been mentioned, by a name that they still lack.
        let mut lacking = FxHashMap::<&[u8], Vec<usize>>::default();
        while !self.parts.is_empty() {
            let mut reached = Vec::new();
            if let Some(part) = pending.pop() {
                declared.extend(part.paths().into_iter().flatten());
                add_imports(part.decls, &mut imported);
                for word in part.words().filter(|&word| mentioned.insert(word)).collect::<Vec<_>>() {
                    let waited = lacking.remove(word).unwrap_or_default();
                    for &index in self.ending_in.get(word).into_iter().flatten().chain(&waited) {
                        let (part, path) = &self.paths[index];
                        match path.iter().find(|name| !mentioned.contains(*name)) {
                            Some(name) => lacking.entry(name).or_default().push(index),
                            None => reached.push(*part),
                        }
                    }
                }
            } else if let Some(name) = imported.pop() {
                // `module A.B` is all that declares `A`, which can be imported without a word of `B`.
                let declarers = self.holding.get(name).filter(|_| !declared.contains(name)).into_iter().flatten();
                let opens_with_mentioned =
                    |path: &[&[u8]]| path.iter().take_while(|&&it| it != name).all(|it| mentioned.contains(it));
                let first = declarers.map(|&index| &self.paths[index]).find(|(_, path)| opens_with_mentioned(path));
                reached.extend(first.map(|(part, _)| part));
            } else {
                break;
            }
            pending.extend(reached.into_iter().filter(|&index| needed.insert(index)).map(|index| self.parts[index]));
        }
        needed
    }
}

fn add_imports<'a>(decls: &'a [Decl], names: &mut Vec<&'a [u8]>) {
    for decl in decls {
        match decl {
            Decl::Import(import) => names.extend(import.path.iter().map(|name| name.text.as_bytes())),
            Decl::Module(module) => add_imports(&module.decls, names),
            _ => {}
        }
    }
}

/// The file with nothing but these spans, each on the lines where it was.
pub fn excerpt(file: &SourceFile, kept: &[Span]) -> SourceFile {
    let (mut text, mut line) = (Vec::new(), 1);
    for &span in kept {
        let first = file.lines.line(span.start);
        text.extend(std::iter::repeat_n(b'\n', first.saturating_sub(line) as usize));
        text.extend_from_slice(file.slice(span));
        line = file.lines.line(span.end);
    }
    SourceFile::parse(&file.path, text, file.dialect)
}
