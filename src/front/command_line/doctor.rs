//! `faultline doctor`. Each tool is tried on a small task, since one that is on `PATH` may still not work.

use std::path::{Path, PathBuf};

use anstyle::AnsiColor;

use super::{Error, Outcome, print};
use crate::front::render::snippet::harmless;
use crate::queries::report::Verdict;
use crate::queries::{Analysis, Options};
use crate::tools::cache::Cache;
use crate::tools::dafny::{self, Dafny, DafnyError};
use crate::tools::daikon::Daikon;
use crate::tools::process::Scratch;
use crate::tools::solver::{Answer, Problem, Query, Solver};

/// Its proof needs Dafny's solver.
const SAMPLE: &str = "method Next(n: int) returns (r: int) ensures r > n { r := n + 1; }\n";
const SOLVER_RESOURCES: u32 = 100_000;

const GET_DAFNY: &str = "\
adds the verdict, verified fixes and the diagnosis of proofs
get 4.7 or later from https://github.com/dafny-lang/dafny/releases; put it on PATH or name it with --dafny";
const GET_Z3: &str = "\
needed only for --solver, which adds test inputs
Dafny's release has one in z3/bin; name it with --solver=FILE, or put `z3` on PATH";
const GET_DAIKON: &str = "\
needed only for --daikon; `snap` has an invariant engine of its own
get daikon.jar from https://plse.cs.washington.edu/daikon/download/ and a Java runtime";

#[derive(clap::Args)]
pub struct Args {
    /// The Dafny executable to check [default: `dafny` on PATH]
    #[arg(long, value_name = "FILE")]
    dafny: Option<PathBuf>,
    /// The Z3 executable to check [default: `z3` on PATH]
    #[arg(long, value_name = "FILE")]
    solver: Option<PathBuf>,
    /// Daikon's jar, to check that too
    #[arg(long, value_name = "daikon.jar")]
    daikon: Option<PathBuf>,
    /// The cache's folder [default: the user's cache folder]
    #[arg(long, value_name = "DIR", env = "FAULTLINE_CACHE")]
    cache: Option<PathBuf>,
    /// Options for `dafny verify`
    #[arg(last = true, value_name = "DAFNY-OPTIONS")]
    dafny_options: Vec<String>,
}

enum Health {
    Works(String),
    /// With what it adds and how to get it.
    Missing(&'static str),
    /// It was found or named, but does not work.
    Broken(String),
}

impl Args {
    pub fn run(self) -> Outcome {
        let scratch = Scratch::new().map_err(|error| {
            Error::Usage(format!("cannot write to the temporary folder ({error}); make room in it, or choose another"))
        })?;
        // Stored answers would hide a tool that has stopped working.
        let empty = Cache::new(scratch.path().join("cache"));
        let version = env!("CARGO_PKG_VERSION");
        let checks: [(&str, &dyn Fn() -> Health); 5] = [
            ("faultline", &|| Health::Works(format!("{version}; inputs, ranks and tested fixes need nothing else"))),
            ("Dafny", &|| self.check_dafny(&empty, scratch.path())),
            ("Z3", &|| self.check_solver(&empty)),
            ("Daikon", &|| self.check_daikon(&empty)),
            ("cache", &|| self.check_cache()),
        ];
        let mut code = 0;
        for (name, check) in checks {
            let health = check();
            show(name, &health)?;
            if matches!(health, Health::Broken(_)) {
                code = 3;
            }
        }
        Ok(code)
    }

    fn check_dafny(&self, cache: &Cache, folder: &Path) -> Health {
        let settings = dafny::Settings { executable: self.dafny.clone(), ..dafny::Settings::default() };
        let found = match Dafny::new(settings, cache.clone()).identify(&|| false) {
            Ok((path, version)) => format!("{version} at {}", path.display()),
            Err(DafnyError::NotOnPath) => return Health::Missing(GET_DAFNY),
            Err(error) => return Health::Broken(error.to_string()),
        };
        let mut analysis = Analysis::new(Options {
            cache: Some(cache.folder().to_owned()),
            dafny: self.dafny.clone(),
            dafny_options: self.dafny_options.clone(),
            ..Options::default()
        });
        let sample = folder.join("sample.dfy");
        analysis.set_text(&sample, SAMPLE.into());
        match analysis.verify(&sample) {
            Ok(report) if report.verdict == Verdict::Verified => Health::Works(found),
            Ok(_) => Health::Broken(format!("{found}\nit did not prove a correct program; try it by hand")),
            Err(error) => Health::Broken(format!("{found}\n{error}")),
        }
    }

    fn check_solver(&self, cache: &Cache) -> Health {
        let Some(path) = self.solver.clone().or_else(|| which::which("z3").ok()) else {
            return Health::Missing(GET_Z3);
        };
        let query = Query { assertions: vec!["(< 0 n 2)".into()], terms: vec!["n".into()] };
        let problem = Problem { declarations: "(declare-const n Int)\n".into(), queries: vec![query] };
        let solver = Solver { executable: &path, cache, offline: false, resources: SOLVER_RESOURCES };
        match solver.solve(&[problem], &|| false) {
            Ok(answers) if answers == [Answer::Satisfiable(vec!["1".into()])] => {
                Health::Works(format!("{}; --solver uses it", path.display()))
            }
            Ok(_) => Health::Broken(format!("{} gave a wrong answer; check that it is Z3", path.display())),
            Err(error) => Health::Broken(error.to_string()),
        }
    }

    fn check_daikon(&self, cache: &Cache) -> Health {
        let Some(jar) = &self.daikon else { return Health::Missing(GET_DAIKON) };
        match (Daikon { jar, cache, offline: false }).version(&|| false) {
            Ok(version) => Health::Works(format!("{version} at {}", jar.display())),
            Err(error) => Health::Broken(error.to_string()),
        }
    }

    fn check_cache(&self) -> Health {
        let folder = self.cache.clone().unwrap_or_else(Cache::default_folder);
        match std::fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder)) {
            Ok(_) => Health::Works(folder.display().to_string()),
            Err(error) => Health::Broken(format!(
                "cannot write to {} ({error}), so every run starts cold; choose another folder with --cache",
                folder.display()
            )),
        }
    }
}

fn show(name: &str, health: &Health) -> std::io::Result<()> {
    let (colour, word, text) = match health {
        Health::Works(text) => (AnsiColor::Green, "ok", text.as_str()),
        Health::Missing(text) => (AnsiColor::Yellow, "missing", *text),
        Health::Broken(text) => (AnsiColor::Red, "broken", text.as_str()),
    };
    let style = colour.on_default().bold();
    let text = text.lines().map(harmless).collect::<Vec<_>>().join(&format!("\n{:20}", ""));
    print(|out| writeln!(out, "{name:<10} {style}{word:<8}{style:#} {text}"))
}
