//! The user's options for Dafny, and how they combine with the ones that faultline needs.

use std::path::Path;
use std::time::Duration;

use crate::tools::cache::Key;

/// Switches that shape what Dafny prints. faultline has to read that, so the user's are dropped.
const RESERVED: [&str; 6] = [
    "--extract-counterexample",
    "--show-snippets",
    "--allow-warnings",
    "--warn-as-errors",
    "--json-output",
    "--print-ranges",
];
const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(30);

/// The arguments that follow `--` on faultline's command line.
#[derive(Clone, Debug)]
pub(super) struct Arguments(Vec<String>);

impl Arguments {
    pub fn new(given: &[String]) -> Self {
        let mut given = given.iter().peekable();
        let mut kept = Vec::new();
        while let Some(argument) = given.next() {
            match split(argument) {
                (name, Some(_)) if RESERVED.contains(&name) => {}
                (name, None) if RESERVED.contains(&name) => drop(given.next_if(|next| is_boolean(next))),
                _ => kept.push(argument.clone()),
            }
        }
        Self(kept)
    }

    /// Adds an option unless the user set it: Dafny refuses an option that is given twice.
    pub fn with_default(mut self, name: &str, value: Option<u64>) -> Self {
        if let Some(value) = value.filter(|_| self.value(name).is_none()) {
            self.0.push(format!("{name}={value}"));
        }
        self
    }

    pub fn into_vec(self) -> Vec<String> {
        self.0
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.value(name).is_some_and(|value| !value.eq_ignore_ascii_case("false"))
    }

    /// How long Dafny lets one proof take; `None` is for ever.
    pub fn time_limit(&self) -> Option<Duration> {
        match self.value("--verification-time-limit").and_then(|value| value.parse::<u32>().ok()) {
            Some(0) => None,
            Some(seconds) => Some(Duration::from_secs(seconds.into())),
            None => Some(DEFAULT_TIME_LIMIT),
        }
    }

    /// Hashes the arguments. A library or project file counts by its content instead of its path.
    pub fn key(&self) -> Key {
        let by_content = |text: &str| {
            let extension = Path::new(text).extension().and_then(|extension| extension.to_str());
            let content = matches!(extension, Some("dfy" | "doo" | "toml")).then(|| std::fs::read(text).ok());
            content.flatten().unwrap_or_else(|| text.into())
        };
        let words = self.0.iter().flat_map(|argument| {
            let (name, value) = split(argument);
            std::iter::once(name).chain(value)
        });
        Key::of(&words.map(by_content).collect::<Vec<_>>())
    }

    /// What follows an option's name, be it in the same argument or the next.
    fn value(&self, name: &str) -> Option<&str> {
        let index = self.0.iter().position(|argument| split(argument).0 == name)?;
        split(&self.0[index]).1.or(self.0.get(index + 1).map(String::as_str)).or(Some(""))
    }
}

/// Splits `--name=value` and `--name:value`.
fn split(argument: &str) -> (&str, Option<&str>) {
    match argument.split_once(['=', ':']) {
        Some((name, value)) if name.starts_with("--") => (name, Some(value)),
        _ => (argument, None),
    }
}

fn is_boolean(text: &str) -> bool {
    text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false")
}
