//! `faultline rules [NAME]`

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use anstyle::Style;

use super::{Error, Outcome, print, print_plain};
use crate::datalog::{RelationInfo, Rules, builtin};
use crate::front::render::snippet::harmless;
use crate::queries;
use crate::sorting::SharedSort;

const BOLD: Style = Style::new().bold();

#[derive(clap::Args)]
pub struct Args {
    /// A technique, a relation, a built-in file such as schema.dl, or a rule file of your own to check
    name: Option<String>,
    /// Print the rule file itself, to read or to start from
    #[arg(long, requires = "name")]
    source: bool,
}

impl Args {
    pub fn run(self) -> Outcome {
        let Some(name) = &self.name else {
            let library = library()?;
            print(|out| list(out, &library))?;
            return Ok(0);
        };
        let is_file = name.ends_with(".dl") || Path::new(name).is_file();
        if !is_file && name.starts_with(char::is_uppercase) {
            return self.show_relation(name);
        }
        let is_users = Path::new(name).is_file() || (is_file && !builtin::paths().any(|path| path == name));
        let rules = if is_users { Rules::from_file(Path::new(name)) } else { builtin::load(name) };
        self.show_file(&rules.map_err(queries::Error::from)?)
    }

    fn show_file(&self, rules: &Rules) -> Outcome {
        match rules.files().last() {
            Some(file) if self.source => print_plain(file.text.as_bytes())?,
            Some(file) => print(|out| document(out, rules, file.name))?,
            None => {}
        }
        Ok(0)
    }

    fn show_relation(&self, name: &str) -> Outcome {
        let library = library()?;
        let declaring = library.iter().filter_map(|(path, rules)| {
            rules.relation(name).filter(|relation| is_in(relation, path)).map(|relation| (rules, relation))
        });
        match declaring.collect::<Vec<_>>().as_slice() {
            [] => {
                return Err(Error::Usage(format!("no built-in file declares `{name}`; `faultline rules` lists them")));
            }
            [(rules, _), ..] if self.source => return self.show_file(rules),
            found => print(|out| {
                found.iter().try_for_each(|(_, relation)| {
                    writeln!(out, "{BOLD}{}:{}{BOLD:#}", relation.file, relation.line)?;
                    write_relation(out, relation)
                })
            })?,
        }
        Ok(0)
    }
}

fn library() -> Result<Vec<(&'static str, Rules)>, queries::Error> {
    builtin::paths().map(|path| Ok((path, builtin::load(path)?))).collect()
}

/// Whether the built-in file that is imported as `path` declares the relation.
fn is_in(relation: &RelationInfo, path: &str) -> bool {
    import_path(relation) == path
}

fn import_path<'a>(relation: &RelationInfo<'a>) -> &'a str {
    relation.file.trim_start_matches("rules/")
}

fn list(out: &mut dyn Write, library: &[(&str, Rules)]) -> io::Result<()> {
    let mut techniques: Vec<_> = library.iter().filter(|(_, rules)| rules.ranking().is_some()).collect();
    techniques.order_by_key(|(path, _)| path.trim_end_matches(".dl"));
    writeln!(out, "{BOLD}Techniques{BOLD:#}")?;
    for (path, rules) in techniques {
        let documentation = rules.documentation();
        let summary: Vec<_> = documentation.lines().take_while(|line| !line.trim().is_empty()).collect();
        writeln!(out, "  {:<11} {}", path.trim_end_matches(".dl"), summary.join(" "))?;
    }
    let relations = || {
        let own = library.iter().filter(|(_, rules)| rules.ranking().is_none());
        own.flat_map(|(path, rules)| rules.relations().filter(move |relation| is_in(relation, path)))
    };
    writeln!(out, "\n{BOLD}Inputs{BOLD:#} (import \"schema.dl\"), by evidence")?;
    write_groups(out, relations().filter_map(|relation| Some((relation.evidence?, relation.name))))?;
    writeln!(out, "\n{BOLD}Derived relations{BOLD:#}, by the file to import")?;
    write_groups(
        out,
        relations().filter(|it| it.evidence.is_none()).map(|relation| (import_path(&relation), relation.name)),
    )?;
    writeln!(out, "\n`faultline rules NAME` documents a technique, a relation or a file, and --source prints it.")
}

fn write_groups<'a>(out: &mut dyn Write, names: impl Iterator<Item = (&'a str, &'a str)>) -> io::Result<()> {
    for group in names.collect::<Vec<_>>().chunk_by(|left, right| left.0 == right.0) {
        writeln!(out, "  {}", group[0].0)?;
        for line in group.chunks(8) {
            writeln!(out, "      {}", line.iter().map(|(_, name)| *name).collect::<Vec<_>>().join(" "))?;
        }
    }
    Ok(())
}

fn document(out: &mut dyn Write, rules: &Rules, file: &str) -> io::Result<()> {
    writeln!(out, "{BOLD}{}{BOLD:#}", harmless(file))?;
    write_indented(out, "  ", &rules.documentation())?;
    if let Some(ranking) = rules.ranking() {
        let keys =
            ranking.keys.iter().map(|key| format!("{} {}", key.name, if key.descending { "desc" } else { "asc" }));
        writeln!(out, "\n{BOLD}Ranks{BOLD:#} {} by {}", ranking.relation, keys.collect::<Vec<_>>().join(", "))?;
        let evidence: BTreeSet<&str> = rules.evidence();
        writeln!(out, "{BOLD}Evidence{BOLD:#} {}", evidence.into_iter().collect::<Vec<_>>().join(", "))?;
    }
    for (index, param) in rules.params().enumerate() {
        if index == 0 {
            writeln!(out, "\n{BOLD}Parameters{BOLD:#} (--param NAME=VALUE)")?;
        }
        writeln!(out, "  {} = {}", param.name, param.default.quoted())?;
        write_indented(out, "      ", &param.documentation)?;
    }
    writeln!(out, "\n{BOLD}Relations{BOLD:#}")?;
    let is_shown = |relation: &RelationInfo| relation.file == file || rules.uses(relation.name);
    rules.relations().filter(is_shown).try_for_each(|relation| write_relation(out, &relation))
}

fn write_relation(out: &mut dyn Write, relation: &RelationInfo) -> io::Result<()> {
    let origin = relation.evidence.map(|kind| format!(" from {kind}")).unwrap_or_default();
    writeln!(out, "  {}{origin}", relation.signature)?;
    write_indented(out, "      ", &relation.documentation)
}

fn write_indented(out: &mut dyn Write, indent: &str, text: &str) -> io::Result<()> {
    text.lines().try_for_each(|line| writeln!(out, "{}", format!("{indent}{}", harmless(line)).trim_end()))
}
