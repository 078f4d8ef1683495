//! Describes the files, relations and params of loaded rules, for listings.

use super::facts::Value;
use super::language::program::{File, RelationId};
use super::rules::Rules;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileInfo<'a> {
    pub name: &'a str,
    pub text: &'a str,
    /// Its opening `//!` lines.
    pub documentation: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RelationInfo<'a> {
    /// As the entry file writes it.
    pub name: &'a str,
    /// `Parent(node: Node, parent: Node)`.
    pub signature: String,
    pub columns: Vec<Column<'a>>,
    /// The kind of evidence that supplies an input; `None` if rules derive the relation.
    pub evidence: Option<&'a str>,
    pub documentation: String,
    pub file: &'a str,
    pub line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column<'a> {
    pub name: &'a str,
    pub type_name: &'a str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParamInfo<'a> {
    pub name: &'a str,
    pub default: Value,
    pub documentation: String,
    pub file: &'a str,
    pub line: usize,
}

impl Rules {
    /// The entry file's opening `//!` lines.
    pub fn documentation(&self) -> String {
        self.program.files.last().map(documentation).unwrap_or_default()
    }

    /// Each file comes after its imports.
    pub fn files(&self) -> impl Iterator<Item = FileInfo<'_>> {
        let files = self.program.files.iter();
        files.map(|file| FileInfo {
            name: &file.source.name,
            text: file.source.text(),
            documentation: documentation(file),
        })
    }

    /// In the order of declaration.
    pub fn relations(&self) -> impl Iterator<Item = RelationInfo<'_>> {
        (0..self.program.relations.len()).map(|id| self.describe(id))
    }

    pub fn relation(&self, name: &str) -> Option<RelationInfo<'_>> {
        self.find(name).map(|id| self.describe(id))
    }

    pub fn params(&self) -> impl Iterator<Item = ParamInfo<'_>> {
        self.program.params.iter().map(|param| {
            let source = &self.program.files[param.declared.file].source;
            ParamInfo {
                name: &param.declared.full_name,
                default: Value::from(&param.default),
                documentation: source.comments(param.declared.comments, "///"),
                file: &source.name,
                line: source.line(param.declared.span),
            }
        })
    }

    fn describe(&self, id: RelationId) -> RelationInfo<'_> {
        let (relation, source) = (&self.program.relations[id], self.program.source_of(id));
        let columns =
            relation.columns.iter().map(|(name, kind)| Column { name, type_name: self.program.type_name(*kind) });
        RelationInfo {
            name: &relation.declared.full_name,
            signature: self.program.signature(id),
            columns: columns.collect(),
            evidence: relation.evidence.as_deref(),
            documentation: source.comments(relation.declared.comments, "///"),
            file: &source.name,
            line: source.line(relation.declared.span),
        }
    }
}

fn documentation(file: &File) -> String {
    file.source.comments(file.opening, "//!")
}
