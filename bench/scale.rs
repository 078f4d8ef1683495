//! How the cost of a native report grows with its input, for inputs of several shapes. Run it with
//! `cargo bench --bench scale`, or name some shapes after `--`. It fails if ten times the size takes over fifteen times
//! the CPU time or memory.
//!
//! Each input is analysed by a new process with an empty cache. The figures come from Linux's `/proc`.

use std::error::Error;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

const REPEATS: usize = 3;
/// A run that takes this many seconds is measured well enough at once.
const LONG_RUN: f64 = 1.0;
const MOST_GROWTH: f64 = 15.0;
/// The module of the project that has a bug.
const FAULTY: usize = 7;

/// Paths with their texts.
type Files = Vec<(String, String)>;

/// The name, the smaller of the two sizes, and the input of a size.
type Shape = (&'static str, usize, fn(usize) -> Files);

const SHAPES: [Shape; 10] = [
    ("modules", 20, |n| project((0..n).map(|i| (format!("group{}/Part{i}.dfy", i / 10), module(i))))),
    ("project-files", 80, |n| {
        project((0..n).map(|i| (format!("f{i:05}.dfy"), format!("module A{i} {{\n{}}}\n", maximum(i, i % 10 == 0)))))
    }),
    ("failing-members", 40, |n| file(each(n, |i| maximum(i, true)))),
    ("locals", 200, |n| {
        let locals = each(n, |i| format!("  var v{} := v{i} + 1;\n", i + 1));
        file(method(&format!("y == x + {n}"), &format!("  var v0 := x;\n{locals}  y := v{n} - 1;\n")))
    }),
    ("call-chain", 100, |n| {
        let chain = each(n, |i| format!("function F{}(x: int): int {{ F{i}(x) }}\n", i + 1));
        file(format!("function F0(x: int): int {{ x - 1 }}\n{chain}lemma L(x: int) ensures F{n}(x) >= x {{}}\n"))
    }),
    ("deep-value", 5000, |n| {
        let body = format!("l := Nil; for i := 0 to {n} {{ l := Cons(i, l); }}");
        file(format!(
            "datatype List = Nil | Cons(h: int, t: List)\nmethod M() returns (l: List) ensures l == Nil {{ {body} }}\n"
        ))
    }),
    ("type-synonyms", 4, |n| {
        let types = each(n, |i| format!("type A{} = (A{i}, A{i})\n", i + 1));
        file(format!("type A0 = (int, int)\n{types}method M(a: A{n}) returns (y: int) ensures y > 0 {{ y := 0; }}\n"))
    }),
    ("else-if", 200, |n| {
        let arms = each(n, |i| format!("  if x == {i} {{ y := {}; }} else\n", i + 1));
        file(method("y > x", &format!("{arms}  {{ y := x; }}\n")))
    }),
    ("clauses", 30, |n| {
        file(method(&format!("y >= x{}", each(n, |i| format!("\n  ensures y > x - {i}"))), "  y := x;\n"))
    }),
    ("sum", 200, |n| file(method(&format!("y == {n} * x"), &format!("  y := 1{};\n", "\n    + x".repeat(n))))),
];

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn file(text: String) -> Files {
    vec![("a.dfy".into(), text)]
}

fn project(files: impl Iterator<Item = (String, String)>) -> Files {
    files.chain([("dfyconfig.toml".into(), String::new())]).collect()
}

fn method(promise: &str, body: &str) -> String {
    format!("method M(x: int) returns (y: int)\n  ensures {promise}\n{{\n{body}}}\n")
}

fn maximum(index: usize, is_wrong: bool) -> String {
    let other = if is_wrong { "x".into() } else { index.to_string() };
    let body = format!("  y := if x > {index} then x else {other};\n");
    method(&format!("y >= x && y >= {index}"), &body).replacen("M(", &format!("M{index}("), 1)
}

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

fn write(folder: &Path, files: Files) -> Result<(), Box<dyn Error>> {
    for (path, text) in files {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().ok_or("a file has a folder")?)?;
        fs::write(path, text)?;
    }
    Ok(())
}

/// Runs the command line on this process's arguments, then prints its CPU seconds and peak MiB on standard error.
fn analyse() -> Result<ExitCode, Box<dyn Error>> {
    let code = faultline::run_command_line();
    let (stat, status) = (fs::read_to_string("/proc/self/stat")?, fs::read_to_string("/proc/self/status")?);
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    let ticks: f64 = fields.skip(11).take(2).map(str::parse::<f64>).sum::<Result<_, _>>()?;
    let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).ok_or("no peak memory")?;
    eprintln!("{} {}", ticks.max(1.0) / 100.0, peak.parse::<f64>()? / 1024.0);
    Ok(code)
}

/// The least CPU seconds and MiB of several runs.
fn measure(&(name, _, files): &Shape, size: usize) -> Result<[f64; 2], Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    write(folder.path(), files(size))?;
    // The modules are one program. The other folders are batches of files.
    let input = folder.path().join(if name == "modules" { "dfyconfig.toml" } else { "" });
    let mut least = [f64::MAX; 2];
    for _ in 0..REPEATS {
        let (cache, mut command) = (tempfile::tempdir()?, Command::new(env::current_exe()?));
        command.args(["--no-verifier", "--jobs", "1", "--cache"]).args([cache.path(), &input]).stdout(Stdio::null());
        let output = command.output()?;
        let said = String::from_utf8(output.stderr)?;
        assert!(matches!(output.status.code(), Some(0 | 1)), "{name} {size}: {said}");
        for (least, figure) in least.iter_mut().zip(said.lines().last().unwrap_or_default().split_whitespace()) {
            *least = least.min(figure.parse()?);
        }
        if least[0] > LONG_RUN {
            break;
        }
    }
    Ok(least)
}

fn compare(names: &[String]) -> Result<(), Box<dyn Error>> {
    let mut worst: f64 = 0.0;
    println!("{:16}{:>14}{:>18}{:>14}{:>16}", "shape", "sizes", "CPU seconds", "MiB", "growth of both");
    for shape @ &(name, size, _) in
        SHAPES.iter().filter(|shape| names.is_empty() || names.iter().any(|it| it == shape.0))
    {
        let (small, large) = (measure(shape, size)?, measure(shape, 10 * size)?);
        let (time, memory) = (large[0] / small[0], large[1] / small[1]);
        println!(
            "{name:16}{size:7}{:7}{:9.2}{:9.2}{:7.0}{:7.0}{time:8.1}{memory:8.1}",
            10 * size,
            small[0],
            large[0],
            small[1],
            large[1]
        );
        worst = worst.max(time).max(memory);
    }
    if worst > MOST_GROWTH { Err(format!("that is over {MOST_GROWTH} times").into()) } else { Ok(()) }
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let shape = |name: &String| SHAPES.iter().find(|shape| shape.0 == name);
    match &env::args().skip(1).filter(|argument| argument != "--bench").collect::<Vec<_>>()[..] {
        [first, ..] if first == "--no-verifier" => return analyse(),
        [command, folder, size, name @ ..] if command == "generate" => {
            let (_, _, files) = name.first().map_or(SHAPES.first(), shape).ok_or("there is no such shape")?;
            write(Path::new(folder), files(size.parse()?))?;
        }
        names if names.iter().all(|name| shape(name).is_some()) => compare(names)?,
        _ => return Err("name shapes, or give `generate FOLDER SIZE [SHAPE]` to keep an input".into()),
    }
    Ok(ExitCode::SUCCESS)
}
