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
    hasher.update(&id.0.to_le_bytes()).update(&program.context.hash);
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
fn proof_keys_are_those_of_the_plain_walk() {
    for seed in 0..300 {
        let program = program(&random_members(&mut fastrand::Rng::with_seed(seed)).join("\n"));
        for id in program.members().iter().map(|member| member.id) {
            let reaches = |from| plain_closure(&program, from, &|_| true).1.contains(&id);
            let with_body = |it: &Member| it.id == id || (reaches(id) && it.decl.block().is_some() && reaches(it.id));
            assert_eq!(program.proof_key(id), plain_closure(&program, id, &with_body).0, "seed {seed}");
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
