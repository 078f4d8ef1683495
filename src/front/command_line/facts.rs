//! `faultline facts FILE`

use std::path::PathBuf;

use super::setup::Setup;
use super::{Outcome, print_plain};

#[derive(clap::Args)]
pub struct Args {
    /// A Dafny file
    #[arg(value_name = "FILE")]
    path: PathBuf,
    /// The relations to print [default: all that the technique reads or derives]
    #[arg(value_name = "RELATION")]
    relations: Vec<String>,
    #[command(flatten)]
    setup: Setup,
}

impl Args {
    /// Each row begins with its relation's name, and a row that begins with `#` names the columns.
    pub fn run(self) -> Outcome {
        let (analysis, technique) = self.setup.open()?;
        let mut text = String::new();
        for table in analysis.facts(&self.path, &technique, &self.relations)? {
            push_row(&mut text, &format!("#{}", table.name), &table.columns);
            table.rows.iter().for_each(|row| push_row(&mut text, &table.name, row));
        }
        print_plain(text.as_bytes())?;
        Ok(0)
    }
}

fn push_row(text: &mut String, first: &str, fields: &[String]) {
    text.push_str(first);
    for field in fields {
        text.push('\t');
        for character in field.chars() {
            if character == '\\' || character.is_control() {
                text.extend(character.escape_default());
            } else {
                text.push(character);
            }
        }
    }
    text.push('\n');
}
