//! Which declaration a name means in a file.

use rustc_hash::FxHashMap;

use super::error::{Mistake, RuleError};
use super::program::{FileId, Program, RelationId};
use super::source::Source;
use super::syntax::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Type,
    Relation,
    Param,
}

/// A declaration: its file, and its position in the program's table for its sort.
#[derive(Clone, Copy)]
pub struct Symbol {
    pub file: FileId,
    pub id: usize,
    /// As [`Source::is_own`].
    pub is_own: bool,
}

/// What one file sees.
#[derive(Default)]
pub struct Scope {
    /// The file itself, its plain imports, and theirs.
    pub open: Vec<FileId>,
    pub aliases: Vec<(String, FileId)>,
}

/// All declarations so far. Questions are about the file that was added last.
#[derive(Default)]
pub struct Names {
    symbols: FxHashMap<String, Vec<(Sort, Symbol)>>,
    pub scopes: Vec<Scope>,
}

impl Sort {
    pub fn noun(self) -> &'static str {
        match self {
            Sort::Type => "type",
            Sort::Relation => "relation",
            Sort::Param => "param",
        }
    }
}

impl Names {
    pub fn current(&self) -> FileId {
        self.scopes.len() - 1
    }

    pub fn add(&mut self, sort: Sort, name: &str, id: usize, is_own: bool) {
        let file = self.current();
        self.symbols.entry(name.to_owned()).or_default().push((sort, Symbol { file, id, is_own }));
    }

    /// The declarations of `name` that `file` sees without an alias.
    pub fn visible(&self, file: FileId, sort: Sort, name: &str) -> impl Iterator<Item = Symbol> {
        let all = self.symbols.get(name).into_iter().flatten();
        let open = all.filter(move |(other, symbol)| *other == sort && self.scopes[file].open.contains(&symbol.file));
        let has_own = open.clone().any(|(_, symbol)| symbol.is_own);
        open.map(|(_, symbol)| *symbol).filter(move |symbol| symbol.is_own || !has_own)
    }

    pub fn relation(&self, program: &Program, name: Name) -> Result<RelationId, RuleError> {
        self.resolve(program, Sort::Relation, name)
    }

    pub fn resolve(&self, program: &Program, sort: Sort, name: Name) -> Result<usize, RuleError> {
        let source = &program.files[self.current()].source;
        let aliases = &self.scopes[self.current()].aliases;
        let file = match name.alias {
            None => self.current(),
            Some(alias) => {
                aliases.iter().find(|(known, _)| known == alias).map(|(_, file)| *file).ok_or_else(|| {
                    source
                        .error(Mistake::Name, name.span, format!("no file is imported as `{alias}`"))
                        .help(format!("add `import \"{alias}.dl\" as {alias};`"))
                        .suggest(alias, aliases.iter().map(|(known, _)| known))
                })?
            }
        };
        let mut found = self.visible(file, sort, name.text);
        match (found.next(), found.next()) {
            (Some(symbol), None) => Ok(symbol.id),
            (Some(first), Some(second)) => {
                let [first, second] = [first, second].map(|symbol| &program.files[symbol.file].source.name);
                let message = format!("`{}` is declared in both {first} and {second}", name.text);
                let help = format!("import one with `as other`, and write `other.{}` for its own", name.text);
                Err(source.error(Mistake::Name, name.span, message).help(help))
            }
            (None, _) => Err(self.unknown(source, file, sort, name)),
        }
    }

    fn unknown(&self, source: &Source, file: FileId, sort: Sort, name: Name) -> RuleError {
        let noun = sort.noun();
        let error = source.error(Mistake::Name, name.span, format!("unknown {noun} `{}`", source.slice(name.span)));
        let mut aliases = self.scopes[self.current()].aliases.iter();
        if let Some((alias, _)) = aliases.find(|(_, file)| self.visible(*file, sort, name.text).next().is_some()) {
            return error.help(format!("did you mean `{alias}.{}`?", name.text));
        }
        let built_in: &[&str] = if sort == Sort::Type { &["Int", "Float", "Text"] } else { &[] };
        error
            .help(format!("declare it with `{noun}`, or import the file that does"))
            .suggest(name.text, self.all_visible(file, sort).chain(built_in.iter().copied()))
    }

    /// In no particular order.
    pub fn all_visible(&self, file: FileId, sort: Sort) -> impl Iterator<Item = &str> {
        self.symbols.keys().map(String::as_str).filter(move |name| self.visible(file, sort, name).next().is_some())
    }

    /// How the current file writes a declaration's name, if it can.
    pub fn spelling(&self, sort: Sort, name: &str, id: usize) -> Option<String> {
        let means_it = |file| self.visible(file, sort, name).map(|symbol| symbol.id).eq([id]);
        if means_it(self.current()) {
            return Some(name.to_owned());
        }
        let mut aliases = self.scopes[self.current()].aliases.iter();
        aliases.find(|(_, file)| means_it(*file)).map(|(alias, _)| format!("{alias}.{name}"))
    }
}
