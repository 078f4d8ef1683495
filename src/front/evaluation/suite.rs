//! A suite: a folder of faulty programs, their verified versions under `fixed/`, and labels in `cases.tsv`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Error, tsv};
use crate::encoding;

pub const TABLE: &str = "cases.tsv";
pub const FIXED: &str = "fixed";
pub const COLUMNS: [&str; 6] = ["file", "kind", "lines", "class", "options", "source"];

pub struct Suite {
    /// The folder's own name, which is the same on every machine.
    pub name: String,
    pub folder: PathBuf,
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub file: String,
    pub kind: Kind,
    /// The guilty lines, the chief one first. Never empty in a loaded suite.
    pub lines: Vec<u32>,
    pub class: String,
    /// Further Dafny options, separated by spaces.
    pub options: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    CodeBug,
    ProofGap,
    SpecBug,
}

impl Kind {
    pub const ALL: [Kind; 3] = [Kind::CodeBug, Kind::ProofGap, Kind::SpecBug];

    pub fn name(self) -> &'static str {
        match self {
            Kind::CodeBug => "code-bug",
            Kind::ProofGap => "proof-gap",
            Kind::SpecBug => "spec-bug",
        }
    }
}

impl Suite {
    pub fn load(folder: &Path) -> Result<Suite, Error> {
        let table = folder.join(TABLE);
        if !table.is_file() {
            return Err(Error::NotASuite(folder.to_owned()));
        }
        let bytes = fs::read(&table).map_err(Error::reading(&table))?;
        let cases =
            parse(&encoding::text(&bytes)).map_err(|(line, problem)| Error::Table { path: table, line, problem })?;
        let absolute = fs::canonicalize(folder).map_err(Error::reading(folder))?;
        let name = absolute.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Suite { name, folder: folder.to_owned(), cases })
    }

    pub fn path(&self, case: &Case) -> PathBuf {
        self.folder.join(&case.file)
    }

    /// Identifies the program that a case was made from. A case without a fixed version stands alone.
    pub fn program(&self, case: &Case) -> String {
        let fixed = fs::read(self.folder.join(FIXED).join(&case.file));
        super::digest(&fixed.unwrap_or_else(|_| format!("{}/{}", self.name, case.file).into_bytes()))
    }

    /// Covers the labels and the faulty files. A missing file counts as empty here, and is reported when its turn comes.
    pub fn hash(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for case in &self.cases {
            hasher.update(&serde_json::to_vec(case).expect("a case is plain data"));
            hasher.update(blake3::hash(&fs::read(self.path(case)).unwrap_or_default()).as_bytes());
        }
        super::digest(hasher.finalize().as_bytes())
    }
}

/// A mistake comes with its line.
fn parse(text: &str) -> Result<Vec<Case>, (usize, String)> {
    let mut rows = tsv::rows(text).into_iter();
    let (first, header) = rows.next().unwrap_or((1, Vec::new()));
    if let Some(missing) =
        ["file", "kind", "lines"].iter().find(|name| !header.iter().any(|it| it.eq_ignore_ascii_case(name)))
    {
        let expected = COLUMNS.join(", ");
        return Err((
            first,
            format!("no column `{missing}`; the first line names these, with tabs between: {expected}"),
        ));
    }
    let mut seen = BTreeSet::new();
    rows.map(|(line, row)| {
        let case = parse_case(&header, &row).map_err(|problem| (line, problem))?;
        if !seen.insert(case.file.clone()) {
            return Err((line, format!("`{}` is listed twice; give all its lines in one row", case.file)));
        }
        Ok(case)
    })
    .collect()
}

fn parse_case(header: &[String], row: &[String]) -> Result<Case, String> {
    let field = |name| {
        header.iter().zip(row).find(|(column, _)| column.eq_ignore_ascii_case(name)).map_or("", |(_, cell)| cell)
    };
    if field("file").is_empty() {
        return Err("`file` is empty; name the faulty program, relative to the suite".to_owned());
    }
    let kind = Kind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(field("kind")));
    let kind = kind.ok_or_else(|| format!("`kind` is `{}`; write code-bug, proof-gap or spec-bug", field("kind")))?;
    let lines = field("lines").split([',', ';']).map(|line| line.trim().parse().ok().filter(|line| *line > 0));
    let lines = lines.collect::<Option<_>>();
    let lines =
        lines.ok_or_else(|| format!("`lines` is `{}`; write line numbers from 1, as in 7,8", field("lines")))?;
    Ok(Case { file: field("file").into(), kind, lines, class: field("class").into(), options: field("options").into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_columns_by_name_whatever_the_line_ends() {
        let clean = "kind\tfile\tlines\tclass\nproof-gap\ta \"b\".dfy\t7,8;3\n\n";
        for text in [clean.to_owned(), format!("\u{feff}{}", clean.replace('\n', "\r\n")), clean.replace('\n', "\r")] {
            let cases = parse(&text).unwrap();
            assert_eq!(cases.len(), 1);
            assert_eq!(
                (&*cases[0].file, cases[0].kind, &*cases[0].lines),
                ("a \"b\".dfy", Kind::ProofGap, &[7, 8, 3][..])
            );
        }
    }

    #[test]
    fn reads_what_a_spreadsheet_saves_as_it_reads_plain_cells() {
        let plain = "file\tkind\tlines\tsource\na \"b\".dfy\tcode-bug\t7,8\t\"open\nc.dfy\tspec-bug\t1\t\"A\" by B\n";
        let saved = "\"File\"\tKIND\tLines\tNotes\r\n\"a \"\"b\"\".dfy\"\tCode-bug\t\"7,8\"\t\"two\nlines\tand a tab\"\r\n\
            \"\"\t\t\t\r\nc.dfy\t\"spec-bug\"\t1\t\"\"";
        assert_eq!((parse(saved), parse(plain).unwrap().len()), (parse(plain), 2));
        assert_eq!(parse(&format!("{saved}\r\nd.dfy")).unwrap_err().0, 6);
    }

    #[test]
    fn mistakes_name_their_line() {
        assert!(parse("file,kind,lines\n").unwrap_err().1.contains("no column `file`"));
        for (row, problem) in [
            ("b.dfy\tbug\t1", "`kind` is `bug`"),
            ("b.dfy\tcode-bug\t0", "`lines` is `0`"),
            ("b.dfy\tcode-bug", "`lines` is ``"),
            ("\tcode-bug\t1", "`file` is empty"),
            ("a.dfy\tcode-bug\t2", "listed twice"),
        ] {
            let (line, message) = parse(&format!("file\tkind\tlines\na.dfy\tcode-bug\t1\n{row}\n")).unwrap_err();
            assert!(line == 3 && message.contains(problem), "{line}: {message}");
        }
    }
}
