//! `faultline tests FILE`

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::{Error, Outcome, fail, note, print_plain};
use crate::front::options::AnalysisArgs;
use crate::front::render::snippet::harmless;
use crate::queries::Analysis;
use crate::queries::export::{Export, ExportedTest, Label};

/// Marks a file as one that may be written over.
const FIRST_LINE: &str =
    "// Written by `faultline tests`. Run with: dafny test --no-verify --allow-warnings THIS-FILE\n";

#[derive(clap::Args)]
pub struct Args {
    /// A Dafny file
    #[arg(value_name = "FILE")]
    path: PathBuf,
    /// Write every test that was run, passing ones too, instead of a small one for each failure
    #[arg(long)]
    all: bool,
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write no tests, but run this member, which has no parameters, and show what it prints
    #[arg(long, value_name = "MEMBER", conflicts_with_all = ["all", "output"])]
    run: Option<String>,
    #[command(flatten)]
    analysis: AnalysisArgs,
}

impl Args {
    pub fn run(self) -> Outcome {
        let analysis = Analysis::new(self.analysis.options());
        if let Some(member) = &self.run {
            let execution = analysis.execute(&self.path, member)?;
            print_plain(execution.output.as_bytes())?;
            execution.obstacle.iter().for_each(|obstacle| note(&format!("the run did not finish: {obstacle}")));
            let unfinished = if execution.obstacle.is_some() { 2 } else { 0 };
            return Ok(execution.faults.iter().fold(unfinished, |_, fault| fail(fault, 1)));
        }
        let export = analysis.export(&self.path, self.all)?;
        if !export.fails && export.tests.is_empty() {
            analysis.check_readable(&self.path)?;
        }
        match &self.output {
            Some(output) => save(output, &render(&export, &relative(&self.path, output)?))?,
            None => print_plain(render(&export, &self.path).as_bytes())?,
        }
        omissions(&export).for_each(|omission| note(&omission));
        if !export.uncompilable.is_empty() {
            note(&format!("Dafny compiles the tests only once these have bodies: {}", export.uncompilable.join(", ")));
        }
        let count = |label| export.tests.iter().filter(|test| test.label == label).count();
        let [passing, failing, crashing] = [Label::Passing, Label::Failing, Label::Crashing].map(count);
        note(&match export.fails || self.all {
            true => format!("wrote {passing} passing, {failing} failing and {crashing} crashing tests"),
            false => "no run failed, so no test was written; --all writes the passing ones".into(),
        });
        Ok(u8::from(export.fails))
    }
}

fn omissions(export: &Export) -> impl Iterator<Item = String> {
    export.omissions.iter().map(|omission| {
        let noun = if omission.count == 1 { "test" } else { "tests" };
        format!("cannot write {} {noun} of {}: {}", omission.count, omission.member, omission.reason)
    })
}

fn render(export: &Export, included: &Path) -> String {
    let mut text = FIRST_LINE.to_owned();
    text.extend(omissions(export).map(|omission| format!("// Note: {omission}.\n")));
    let included = included.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    text += &format!("\ninclude \"{included}\"\n");
    // A crash may end the whole process, so those tests come last.
    let mut tests: Vec<&ExportedTest> = export.tests.iter().collect();
    tests.sort_by_key(|test| test.label == Label::Crashing);
    let mut numbers: BTreeMap<String, u32> = BTreeMap::new();
    for test in tests {
        let stem = format!("{:?}_{}", test.label, test.member.replace("._ctor", "").replace('.', "_"));
        let number = numbers.entry(stem.clone()).and_modify(|number| *number += 1).or_insert(1);
        text += "\n";
        text.extend(test.fault.iter().map(|fault| format!("// {}\n", harmless(fault))));
        let clause = if export.may_diverge { " decreases *" } else { "" };
        text += &format!("method {{:test}} {stem}_{number}(){clause} {{\n");
        text.extend(test.statements.iter().map(|statement| format!("  {statement}\n")));
        text += "}\n";
    }
    text
}

fn save(path: &Path, text: &str) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|old| !old.is_empty() && !old.starts_with(FIRST_LINE.trim_end().as_bytes())) {
        return Err(Error::Usage(format!(
            "{} was not written by `faultline tests`; remove it, or give --output another name",
            path.display()
        )));
    }
    fs::write(path, text).map_err(|error| unwritable(path, &error))
}

fn unwritable(path: &Path, error: &std::io::Error) -> Error {
    Error::Usage(format!(
        "cannot write {}: {error}; give --output a file in a folder that you may write to",
        path.display()
    ))
}

/// The path by which the file `from` includes `target`.
fn relative(target: &Path, from: &Path) -> Result<PathBuf, Error> {
    let real = |path: &Path| {
        let absolute = std::path::absolute(path)?;
        absolute.parent().unwrap_or(&absolute).canonicalize()
    };
    let (to, start) = real(target).and_then(|to| Ok((to, real(from)?))).map_err(|error| unwritable(from, &error))?;
    let shared = to.components().zip(start.components()).take_while(|(a, b)| a == b).count();
    // On another drive nothing is shared, and the path stays absolute.
    let up = start.components().skip(shared).map(|_| Component::ParentDir).filter(|_| shared > 0);
    Ok(up.chain(to.components().skip(shared)).collect::<PathBuf>().join(target.file_name().unwrap_or_default()))
}
