//! How the cost of a native report grows with a project: 1,000 lines against 10,000. Run it with
//! `cargo bench --bench scale`. It fails if ten times the lines take over twelve times the CPU time or memory.
//!
//! Each project is analysed by a new process with an empty cache. The figures come from Linux's `/proc`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use faultline::{Analysis, Options, Technique, ToolUse};

/// In modules of fifty lines.
const SIZES: [usize; 2] = [20, 200];
const FAULTY: usize = 7;
const REPEATS: usize = 5;
const MOST_GROWTH: f64 = 12.0;

/// Fifty lines that import an earlier module. All modules use the same names, as those of real projects often do.
fn module(index: usize) -> String {
    let comparison = if index == FAULTY { ">=" } else { ">" };
    let (import, weight) = match index {
        0 => (String::new(), "1"),
        _ => (format!("import Earlier = Part{}", index / 2), "Earlier.Weight(0)"),
    };
    format!(
        "module Part{index} {{
  {import}
  type Small = x: int | 0 <= x < {index} + 10
  datatype Tree = Leaf | Node(left: Tree, value: Small, right: Tree)
  function Weight(x: Small): nat {{ x + 1 }}
  function Size(tree: Tree): nat {{
    match tree
    case Leaf => 0
    case Node(left, _, right) => Size(left) + {weight} + Size(right)
  }}
  function Mirror(tree: Tree): Tree {{
    if tree.Leaf? then Leaf else Node(Mirror(tree.right), tree.value, Mirror(tree.left))
  }}
  lemma MirrorKeepsSize(tree: Tree)
    ensures Size(Mirror(tree)) == Size(tree)
  {{}}
  trait Counted {{
    var count: nat
  }}
  class Counter extends Counted {{
    var last: Small
    predicate Valid() reads this {{ last <= count }}
    constructor() ensures Valid() {{ count, last := 0, 0; }}
    method Add(amount: Small)
      requires Valid()
      modifies this
      ensures Valid() && count == old(count) + amount
    {{
      count, last := count + amount, amount;
    }}
  }}
  method CountAbove(items: seq<int>, limit: int) returns (above: nat)
    ensures above <= |items|
    ensures above == 0 <==> forall k :: 0 <= k < |items| ==> items[k] <= limit
  {{
    above := 0;
    var i := 0;
    while i < |items|
      invariant 0 <= above <= i <= |items|
      invariant above == 0 <==> forall k :: 0 <= k < i ==> items[k] <= limit
    {{
      if items[i] {comparison} limit {{
        above := above + 1;
      }}
      i := i + 1;
    }}
  }}
}}

// End of part {index}.
"
    )
}

/// Writes a project with a file for each module, and gives its project file.
fn generate(folder: &Path, modules: usize) -> Result<PathBuf, Box<dyn Error>> {
    for index in 0..modules {
        let group = folder.join(format!("group{}", index / 10));
        fs::create_dir_all(&group)?;
        fs::write(group.join(format!("Part{index}.dfy")), module(index))?;
    }
    fs::write(folder.join("dfyconfig.toml"), "includes = [\"**/*.dfy\"]\n")?;
    Ok(folder.join("dfyconfig.toml"))
}

/// Prints this process's CPU seconds and peak MiB after a report, which has to name the faulty member alone.
fn analyse(path: &Path) -> Result<(), Box<dyn Error>> {
    let cache = tempfile::tempdir()?;
    let mut options = Options::default();
    (options.tools, options.cache) = (ToolUse::Never, Some(cache.path().into()));
    let analysis = Analysis::new(options);
    let report = analysis.locate(path, &Technique::builtin("auto")?)?;
    let failing: Vec<&str> = report.failures.iter().map(|failure| failure.member.as_str()).collect();
    assert_eq!((failing, &report.not_run), (vec![format!("Part{FAULTY}.CountAbove").as_str()], &Vec::new()));

    let (stat, status) = (fs::read_to_string("/proc/self/stat")?, fs::read_to_string("/proc/self/status")?);
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    let ticks: f64 = fields.skip(11).take(2).map(str::parse::<f64>).sum::<Result<_, _>>()?;
    let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).ok_or("no peak memory")?;
    println!("{} {}", ticks / 100.0, peak.parse::<f64>()? / 1024.0);
    Ok(())
}

/// The least CPU seconds and MiB of several runs.
fn measure(modules: usize) -> Result<[f64; 2], Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let path = generate(folder.path(), modules)?;
    let mut least = [f64::MAX; 2];
    for _ in 0..REPEATS {
        let output = Command::new(env::current_exe()?).arg("analyse").arg(&path).output()?;
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        for (least, figure) in least.iter_mut().zip(String::from_utf8(output.stdout)?.split_whitespace()) {
            *least = least.min(figure.parse()?);
        }
    }
    let lines = modules * module(0).lines().count();
    println!("{lines:>6} lines  {:6.2} CPU seconds  {:6.1} MiB", least[0], least[1]);
    Ok(least)
}

fn main() -> Result<(), Box<dyn Error>> {
    match &env::args().skip(1).filter(|argument| argument != "--bench").collect::<Vec<_>>()[..] {
        [command, path] if command == "analyse" => return analyse(Path::new(path)),
        [command, folder, modules] if command == "generate" => {
            return generate(Path::new(folder), modules.parse()?).map(drop);
        }
        [] => {}
        _ => return Err("give no arguments, or `generate FOLDER MODULES` to keep a project".into()),
    }
    let (small, large) = (measure(SIZES[0])?, measure(SIZES[1])?);
    let (time, memory) = (large[0] / small[0], large[1] / small[1]);
    println!("growth: {time:.1} times the time, {memory:.1} times the memory");
    if time.max(memory) > MOST_GROWTH { Err(format!("that is over {MOST_GROWTH} times").into()) } else { Ok(()) }
}
