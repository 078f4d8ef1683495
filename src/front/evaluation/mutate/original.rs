//! A program to mutate, and its copies in a suite, which carries the files that it includes.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Operator;
use super::mutation::{self, Mutation};
use crate::dafny::edit::{self, Edit};
use crate::dafny::{Program, SourceFile};
use crate::front::evaluation::digest;
use crate::queries::Options;

const INCLUDED: &str = "included";

pub struct Original {
    pub name: String,
    pub mutations: Vec<Mutation>,
    /// The root comes first.
    files: Vec<Arc<SourceFile>>,
    /// For each file, the position in `files` of what each of its `include`s names.
    includes: Vec<Vec<usize>>,
}

impl Original {
    /// With no `operators`, all are used. The error is a note for the user.
    pub fn load(path: &Path, name: &str, options: &Options, operators: &[Operator]) -> Result<Original, String> {
        let left_out =
            |file: &Path, problem: &dyn std::fmt::Display| format!("{name} is left out: {}: {problem}", file.display());
        let identity = |file: &Path| fs::canonicalize(file).map_err(|cause| left_out(file, &cause));
        let mut paths: Vec<(PathBuf, PathBuf)> = vec![(path.to_owned(), identity(path)?)];
        let (mut files, mut includes) = (Vec::new(), Vec::new());
        while let Some((path, _)) = paths.get(files.len()).cloned() {
            let bytes = fs::read(&path).map_err(|cause| left_out(&path, &cause))?;
            let file = SourceFile::parse(&path, bytes, options.dialect());
            if let Some(error) = file.errors.first() {
                return Err(left_out(&path, &format!("line {}: {}", file.lines.line(error.span.start), error.message)));
            }
            let mut targets = Vec::new();
            for include in file.includes() {
                let target = path.with_file_name("").join(&include.path);
                let identity = identity(&target)?;
                targets.push(paths.iter().position(|known| known.1 == identity).unwrap_or_else(|| {
                    paths.push((target, identity));
                    paths.len() - 1
                }));
            }
            files.push(Arc::new(file));
            includes.push(targets);
        }
        let mut mutations = mutation::all(&Program::new(files.clone()));
        mutations.retain(|mutation| operators.is_empty() || operators.contains(&mutation.operator));
        Ok(Original { name: name.to_owned(), mutations, files, includes })
    }

    pub fn root(&self) -> &SourceFile {
        &self.files[0]
    }

    /// The root file with `edits` made. `to_suite` leads from the copy's folder to the suite's.
    pub fn export(&self, edits: &[Edit], to_suite: &str) -> Vec<u8> {
        self.relocated(0, edits, &format!("{to_suite}{INCLUDED}/"))
    }

    /// The other files, with their names in the suite.
    pub fn export_included(&self) -> impl Iterator<Item = (String, Vec<u8>)> {
        (1..self.files.len())
            .map(|file| (format!("{INCLUDED}/{}", self.exported_name(file)), self.relocated(file, &[], "")))
    }

    fn relocated(&self, file: usize, edits: &[Edit], folder: &str) -> Vec<u8> {
        let includes = self.files[file].includes().iter().zip(&self.includes[file]);
        let paths = includes.map(|(include, &target)| {
            Edit::replace(include.span, format!("\"{folder}{}\"", self.exported_name(target)))
        });
        let edits: Vec<Edit> = paths.chain(edits.iter().cloned()).collect();
        edit::apply(&self.files[file].bytes, &edits).expect("mutations lie in members, apart from includes")
    }

    fn exported_name(&self, file: usize) -> String {
        let contents: Vec<&[u8]> = self.files.iter().map(|file| &*file.bytes).collect();
        format!("{}-{file}.dfy", digest(&contents.concat()))
    }
}
