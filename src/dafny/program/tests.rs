//! The keys against their plain definitions, on programs of members that name each other at random.

use std::collections::BTreeSet;

use super::*;
use crate::dafny::Dialect;
use crate::dafny::syntax::ast::MemberKind;

fn program(text: &str) -> Program {
    Program::new(vec![SourceFile::parse("a.dfy", text.as_bytes(), Dialect::default()).into()])
}

/// Each member has one `0` to edit. Names repeat across modules.
fn random_members(random: &mut fastrand::Rng) -> Vec<String> {
    let member = |index| {
        let [own, first, second] = [(); 3].map(|()| random.alphabetic().to_ascii_uppercase().min('R'));
        let member = match random.u8(..7) {
            0 => format!("type {own} = x | {first}(x) > 0"),
            1 | 2 => format!("function {own}(): int {{ {first}() + 0 }}"),
            _ => format!("lemma {own}() ensures {first}() {{ {second}(0); }}"),
        };
        format!("module M{} {{ {member} }}", char::from(b'a' + index))
    };
    (0..9).map(member).collect()
}

fn plain_closure(program: &Program, id: MemberId, with_body: &dyn Fn(&Member) -> bool) -> (Key, BTreeSet<MemberId>) {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&id.0.to_le_bytes()).update(&program.parts.context.hash);
    let constraints = program.members().iter().filter(|member| member.decl.kind == MemberKind::Constraint);
    let mut pending: Vec<_> = program.member(id).into_iter().chain(constraints).map(|it| (it.id, &it.whole)).collect();
    let mut mentioned = BTreeSet::new();
    while let Some((owner, summary)) = pending.pop() {
        hasher.update(&summary.hash);
        for word in &summary.words {
            for member in program.members().iter().filter(|member| member.decl.name.text.as_bytes() == &**word) {
                if member.id != owner && mentioned.insert(member.id) {
                    hasher.update(&member.id.0.to_le_bytes());
                    pending.push((member.id, if with_body(member) { &member.whole } else { &member.interface }));
                }
            }
        }
    }
    (hasher.finalize().into(), mentioned)
}

#[test]
fn old_keys_are_those_of_the_plain_walk() {
    for seed in 0..300 {
        let program = program(&random_members(&mut fastrand::Rng::with_seed(seed)).join("\n"));
        for id in program.members().iter().map(|member| member.id) {
            let reaches = |from| plain_closure(&program, from, &|_| true).1.contains(&id);
            let with_body = |it: &Member| it.id == id || (reaches(id) && it.decl.block().is_some() && reaches(it.id));
            assert_eq!(OldKeys::new(&program).proof_key(id), plain_closure(&program, id, &with_body).0, "seed {seed}");
        }
    }
}

#[test]
fn a_run_key_changes_with_what_the_member_reaches_and_nothing_else() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut members = random_members(&mut random);
        let (before, index) = (program(&members.join("\n")), random.usize(..members.len()));
        members[index] = members[index].replace('0', "1");
        let (after, edited) = (before.with_text(FileId::ROOT, members.join("\n").into()), &before.members()[index]);
        for id in before.members().iter().map(|member| member.id) {
            let reaches = id == edited.id
                || edited.decl.kind == MemberKind::Constraint
                || plain_closure(&before, id, &|_| true).1.contains(&edited.id);
            assert_eq!(before.run_key(id) != after.run_key(id), reaches, "seed {seed}");
            assert_eq!(after.run_key(id), program(&members.join("\n")).run_key(id), "seed {seed}");
        }
    }
}

#[test]
fn an_assumption_taints_the_lemmas_that_reach_it_through_lemmas() {
    let program = program(
        "lemma Axiom() lemma Assumes() { assume false; } lemma Near() { Axiom(); } lemma Far() { Near(); Far(); }
         function F(): int { Assumes(); 1 } lemma Beyond() ensures F() == 1 {} lemma Sound() { Sound(); }",
    );
    let tainted = program.members().iter().filter(|member| program.rests_on_assumption(member.id));
    assert_eq!(tainted.map(|member| member.name.as_str()).collect::<Vec<_>>(), ["Axiom", "Assumes", "Near", "Far"]);
}

#[test]
fn the_key_of_a_setup_changes_with_each_thing_that_dafny_is_told() {
    use super::{Role, Setup};
    let plain = || Setup { project: Some("p.toml".into()), roles: vec![Role::Target], ..Setup::default() };
    let with_values = |values: &[&str]| Setup {
        options: vec![("name".into(), values.iter().map(|&value| value.into()).collect())],
        ..plain()
    };
    let with_prelude = |text: &str| Setup { preludes: vec![text.as_bytes().into()], ..plain() };
    let library = Setup { roles: vec![Role::Library], ..plain() };
    let all = [plain(), library, with_values(&["a", "b"]), with_values(&["ab"]), with_prelude("a"), with_prelude("b")];
    assert_eq!(all.iter().map(Setup::key).collect::<std::collections::BTreeSet<_>>().len(), all.len());
}

#[test]
fn a_proof_key_changes_whenever_the_old_one_does() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut members = random_members(&mut random);
        let (before, index) = (program(&members.join("\n")), random.usize(..members.len()));
        members[index] = members[index].replace('0', "1");
        let after = program(&members.join("\n"));
        for id in before.members().iter().map(|member| member.id) {
            let is_same = OldKeys::new(&before).proof_key(id) == OldKeys::new(&after).proof_key(id);
            assert!(is_same || before.proof_key(id) != after.proof_key(id), "seed {seed}");
        }
    }
}

/// Whether the keys of the last member's proof and runs change when `«old¦new»` does.
fn changes(template: &str) -> (bool, bool) {
    let [start, old, new, end] = template.split(['«', '¦', '»']).collect::<Vec<_>>()[..] else {
        panic!("{template}")
    };
    let [before, after] = [old, new].map(|middle| program(&[start, middle, end].concat()));
    let id = before.members().last().unwrap().id;
    (before.proof_key(id) != after.proof_key(id), before.run_key(id) != after.run_key(id))
}

#[test]
fn keys_change_with_what_a_member_depends_on_without_naming_it() {
    for template in [
        "class A { «¦const log: Log» constructor() {} }",
        "trait T { const size: nat «:= 1¦» } class A extends T { constructor() {} }",
        "const Port := «80¦8» datatype C = C(port: int := Port) method M() { var c := C(); }",
        "function G(): int { «1¦2» } function F(): int { G() } codatatype C = C(x: int := F()) method M() {}",
        "class {:autocontracts} C { predicate Valid() { «true¦false» } method M() {} }",
        "@AutoContracts class C { predicate Valid() { «true¦false» } method M() {} }",
        "class {:autocontracts} C { method Get() returns (r: int) { «r¦n» := 1; } } method M(c: C) { var x := c.Get(); }",
        "iterator It() yields (x: int) yield ensures x > «0¦1» {} class H { var it: It } method M(h: H) {}",
        "iterator It() yields (x: int) yield ensures x > «0¦1» {} type S = It? method M(s: S) {}",
        "iterator It() yields (x: int) yield ensures x > «0¦1» {} method M(it: It?) {}",
        "function Top(): int { «1¦2» } type Small = x | x < Top() method M(s: Small) {}",
        "function F(): int { L(); 1 } lemma L() { «¦var x := F();» } method M() { assert F() == 1; }",
        "function F(): int { 1 } lemma Far() { assert «¦{:fuel F, 0, 0}» true; } method M() { assert F() == 1; }",
        "module A { export «reveals¦provides» F function F(): int { 1 } } method M() {}",
        "module «¦{:disableNonlinearArithmetic}» A { method M() {} }",
        "trait T { method M() ensures «true¦false» } class C extends T { method M() {} }",
    ] {
        assert_eq!(changes(template), (true, true), "{template}");
    }
}

#[test]
fn keys_ignore_what_only_shares_a_file_with_a_member() {
    for template in [
        "const Port := «80¦8» datatype C = C(x: int := 1) method M() {}",
        "module A { export reveals G, F function G(): int { 1 } function F(): int { «1¦2» } method M() {} }",
        "module Sort { method Sort() ensures «true¦false» {} method M() {} }",
        "function F(fuel: nat): int { «1¦2» } method M() {}",
    ] {
        assert_eq!(changes(template), (false, false), "{template}");
    }
}
