//! How long the native report of a 1,000-line file of 50 members takes: cold, after a comment edit, and after a body
//! edit. Run it with `cargo bench --bench edits`; a technique's name may follow `--`.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use faultline::{Analysis, Options, Technique, ToolUse};

const MEMBERS: usize = 50;
/// The member whose body is edited while it stays right.
const SOUND: usize = 10;
const FAULTY: usize = 25;
const COLD_RUNS: usize = 5;
const EDITS: usize = 21;

/// Twenty lines. Each value of `bonus` gives another body, and leaves a right member right.
fn member(index: usize, bonus: usize) -> String {
    let comparison = if index == FAULTY { ">=" } else { ">" };
    format!(
        "// Counts the items above a limit.
method Count{index}(items: seq<int>, limit: int) returns (count: nat, total: int)
  ensures count <= |items|
  ensures count == 0 <==> forall k :: 0 <= k < |items| ==> items[k] <= limit
{{
  count, total := 0, {index};
  var i := 0;
  while i < |items|
    invariant 0 <= count <= i <= |items|
    invariant count == 0 <==> forall k :: 0 <= k < i ==> items[k] <= limit
  {{
    if items[i] {comparison} limit {{
      count := count + 1;
    }} else {{
      total := total + items[i] + {bonus};
    }}
    i := i + 1;
  }}
}}

"
    )
}

/// The file, with one member's body in another version.
fn program(edited: usize, bonus: usize) -> String {
    (0..MEMBERS).map(|index| member(index, if index == edited { bonus } else { 0 })).collect()
}

/// From the edit to the finished report, which has to name the faulty member alone.
fn time(analysis: &mut Analysis, technique: &Technique, text: String) -> Result<Duration, Box<dyn Error>> {
    let (path, started) = (Path::new("generated.dfy"), Instant::now());
    analysis.set_text(path, text.into_bytes());
    let report = analysis.locate(path, technique)?;
    let elapsed = started.elapsed();
    match &report.failures[..] {
        [failure] if failure.member == format!("Count{FAULTY}") && report.not_run.is_empty() => Ok(elapsed),
        failures => Err(format!("the report is wrong: {failures:?}, not run: {:?}", report.not_run).into()),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let name = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let technique = Technique::builtin(name.as_deref().unwrap_or("auto"))?;
    let folder = tempfile::tempdir()?;
    let with_empty_cache = |number: usize| {
        let mut options = Options::default();
        (options.tools, options.cache) = (ToolUse::Never, Some(folder.path().join(number.to_string())));
        Analysis::new(options)
    };
    let original = program(0, 0);
    println!("{} lines, {MEMBERS} members, 1 faulty; {} without Dafny", original.lines().count(), technique.name());

    let cold = (0..COLD_RUNS).map(|run| time(&mut with_empty_cache(run), &technique, original.clone()));
    let mut rows = vec![("cold, with an empty cache", cold.collect::<Result<Vec<_>, _>>()?)];
    let mut analysis = with_empty_cache(COLD_RUNS);
    let edits: [(&str, &dyn Fn(usize) -> String); 3] = [
        ("comment edit that moves every line", &|count| "// note\n".repeat(count) + &original),
        ("body edit in a right member", &|bonus| program(SOUND, bonus)),
        ("body edit in the faulty member", &|bonus| program(FAULTY, bonus)),
    ];
    for (label, edit) in edits {
        time(&mut analysis, &technique, original.clone())?;
        let times = (1..=EDITS).map(|number| time(&mut analysis, &technique, edit(number)));
        rows.push((label, times.collect::<Result<_, _>>()?));
    }

    println!("{:<36} {:>5} {:>11} {:>11} {:>8}", "", "runs", "median", "slowest", "of cold");
    let mut cold = None;
    for (label, mut times) in rows {
        times.sort();
        let [median, slowest] = [times.len() / 2, times.len() - 1].map(|index| times[index].as_secs_f64() * 1000.0);
        let share = 100.0 * median / *cold.get_or_insert(median);
        println!("{label:<36} {:>5} {median:>8.1} ms {slowest:>8.1} ms {share:>7.1}%", times.len());
    }
    Ok(())
}
