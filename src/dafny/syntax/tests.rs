use std::sync::Arc;

use super::ast::{Expr, ExprKind};
use super::parser::parse_expr;
use super::walk::Syntax;
use crate::dafny::{Dialect, Program, SourceFile, flow};

const GRAMMAR: &str = include_str!("../../../tests/programs/grammar.dfy");

fn program(text: impl AsRef<[u8]>) -> Program {
    Program::new(vec![Arc::new(SourceFile::parse("test.dfy", text.as_ref(), Dialect::default()))])
}

fn grouped(text: &str) -> String {
    fn show(text: &str, expr: &Expr) -> String {
        let mut shown = String::new();
        let mut copied = expr.span.start as usize;
        for child in Syntax::Expr(expr).children() {
            let Syntax::Expr(child) = child else { continue };
            shown += &text[copied..child.span.start as usize];
            shown += &show(text, child);
            copied = child.span.end as usize;
        }
        shown += &text[copied..expr.span.end as usize];
        if matches!(expr.kind, ExprKind::Binary(..) | ExprKind::Chain(..)) { format!("‹{shown}›") } else { shown }
    }
    show(text, &parse_expr(text, &mut 0).expect(text))
}

#[test]
fn operators_group_as_in_dafny() {
    for expected in [
        "‹a ==> ‹b ==> c››",
        "‹‹a - b› - ‹c * d››",
        "‹‹0 <= i < |s|› && ‹x !in s››",
        "‹‹a & b› == ‹c << 2››",
        "‹|‹s + t›| + |u|›",
        "f(‹a < b›, ‹c > d›)",
        "‹F<int>(x) < y as int›",
        "‹x as T < y›",
        "‹a + if b then c else ‹d + e››",
        "‹t.0.1 < -1›",
    ] {
        assert_eq!(grouped(&expected.replace(['‹', '›'], "")), expected);
    }
}

#[test]
fn every_construct_parses_and_children_lie_within_parents() {
    let program = program(GRAMMAR);
    assert_eq!(program.files()[0].errors, []);
    assert!(program.members().len() > 20);
    for member in program.members() {
        Syntax::Member(&member.decl).for_each(&mut |parent| {
            for child in parent.children() {
                assert!(parent.span().covers(child.span()), "{}: {child:?}", member.name);
                assert_eq!(member.node(child.id()).unwrap().parent, Some(parent.id()));
            }
        });
    }
}

#[test]
fn unreadable_syntax_costs_only_its_member() {
    for broken in ["{ x := ; }", "{ if x { ", "{ \u{1} }", "ensures { }", "{ var s := \"open; }", "returns"] {
        let program =
            program(format!("class C {{\n method A() {{}}\n method B() {broken}\n ghost method D() {{}}\n}}"));
        let read: Vec<_> = program.members().iter().filter(|m| m.decl.readable).map(|m| m.name.as_str()).collect();
        assert!(read.contains(&"C.A") && read.contains(&"C.D"), "{broken}: {read:?}");
    }
}

#[test]
fn function_syntax_3_is_read_on_request() {
    let text = "function method F(): int { 1 } function G(): int { 2 }";
    assert!(program(text).files()[0].errors[0].message.contains("--function-syntax 3"));
    let old = Program::new(vec![Arc::new(SourceFile::parse(
        "",
        text.as_bytes(),
        Dialect { function_syntax_3: true, ..Dialect::default() },
    ))]);
    assert_eq!(old.members().iter().map(|m| m.decl.modifiers.ghost).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn deep_nesting_is_refused() {
    let worker = std::thread::Builder::new().stack_size(256 << 20).spawn(|| {
        for (open, close) in [("(", ")"), ("-", ""), ("1 + ", ""), ("", ".f"), ("if a then b else ", ""), ("L(); ", "")]
        {
            let text = format!("function F(): int {{ {}x{} }}", open.repeat(50_000), close.repeat(50_000));
            assert!(program(text).files()[0].errors[0].is_limit, "{open}{close}");
        }
    });
    worker.unwrap().join().unwrap();
}

#[test]
fn keys_follow_what_a_member_sees() {
    let base = "function F(): int { 1 } method A() ensures true { } method B() { A(); var x := F(); } method C() { }";
    let keys = |text: &[u8]| {
        let program = program(text);
        let id = program.members()[2].id;
        (program.proof_key(id), program.run_key(id))
    };
    let changes = |from: &str, to: &str| {
        let (before, after) = (keys(base.as_bytes()), keys(base.replace(from, to).as_bytes()));
        (before.0 != after.0, before.1 != after.1)
    };
    assert_eq!(changes(" ", " /* é /* nested */ */\r\n\t"), (false, false));
    assert_eq!(changes("C() { }", "C() { print 1; }"), (false, false));
    assert_eq!(changes("true { }", "true { print 1; }"), (false, true));
    assert_eq!(changes("true { }", "true { B(); }"), (true, true));
    assert_eq!(changes("true", "false"), (true, true));
    assert_eq!(changes("{ 1 }", "{ 2 }"), (true, true));
    assert_eq!(keys(base.as_bytes()), keys(&[b"\xEF\xBB\xBF// \xE9\r", base.as_bytes()].concat()));
}

#[test]
fn positions_count_as_dafny_does() {
    let program = program(["\u{feff}a\r\n/*é😀".as_bytes(), b"\xE9*/x\ry\n"].concat());
    let lines = &program.files()[0].lines;
    assert_eq!((lines.count(), lines.line_break()), (3, "\r\n"));
    for (offset, line, column) in [(3, 1, 0), (17, 2, 8), (19, 3, 0)] {
        assert_eq!((lines.line(offset), lines.column(offset), lines.offset(line, column)), (line, column, offset));
    }
}

#[test]
fn jumps_leave_their_loops() {
    let program = program("method M() {\nwhile a {\nif b {\nbreak; }\nif c {\ncontinue; }\nreturn; }\nx := 1;\n}");
    let (member, lines) = (&program.members()[0], &program.files()[0].lines);
    let line = |node| lines.line(member.node(node).unwrap().span.start);
    let mut edges: Vec<_> = flow::edges(member).into_iter().map(|(from, to)| (line(from), line(to))).collect();
    edges.sort_unstable();
    assert_eq!(edges, [(1, 2), (2, 3), (2, 8), (3, 4), (3, 5), (4, 8), (5, 6), (5, 7), (6, 2), (7, 9), (8, 9)]);
}

#[test]
fn fuzzed_programs_are_read_and_compiled() {
    use crate::dafny::{interpreter::Code, types::World};
    crate::fuzz::check(crate::fuzz::seeds("tests/programs", ".dfy"), |text| {
        let program = program(text);
        for member in program.members() {
            assert!(member.nodes().iter().all(|node| node.span.end as usize <= text.len()));
            flow::edges(member);
        }
        let world = World::new(&program);
        let routines: Vec<_> = world.routines().collect();
        Code::new(world, &routines, Default::default());
    });
}

#[test]
fn a_refinement_without_a_body_compiles_under_any_inherited_contract() {
    use crate::dafny::{interpreter::Code, types::World};
    for kind in ["method", "lemma"] {
        for ensures in ["0 <= n + n + n < r <= 9", "n + n + n == r as int", "{n, n + 1, n + 2} <= {r, n}"] {
            let head = format!("{kind} M(n: int) returns (r: int)");
            let text = format!("abstract module A {{ {head} ensures {ensures} }} module B refines A {{ {head} }}");
            let program = program(text.as_bytes());
            let world = World::new(&program);
            let routines: Vec<_> = world.routines().collect();
            let code = Code::new(world, &routines, Default::default());
            assert_eq!(
                code.routine(routines[1]).unwrap().ensures.len(),
                code.routine(routines[0]).unwrap().ensures.len()
            );
        }
    }
}

/// `FAULTLINE_SOURCES=folder cargo test --release parses_whole -- --ignored --nocapture`
#[test]
#[ignore = "reads the folder named in FAULTLINE_SOURCES"]
fn every_file_in_a_folder_parses_whole() {
    let folder = std::env::var("FAULTLINE_SOURCES").unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/bench").into());
    let paths = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    let (mut files, mut errors) = (0, 0);
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "dfy")) {
        let file = SourceFile::parse(&path, std::fs::read(&path).unwrap(), Dialect::default());
        files += 1;
        for error in &file.errors {
            println!("{}:{}: {error}", path.display(), file.lines.line(error.span.start));
            errors += 1;
        }
    }
    println!("{files} files, {errors} errors");
    assert!(files > 0 && errors == 0);
}
