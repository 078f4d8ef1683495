//! Which members Dafny was told not to prove. It counts them as no errors, so they would pass for verified.

use rustc_hash::FxHashSet;

use super::{MemberResult, SkipReason};
use crate::dafny::syntax::ast::Decl;
use crate::dafny::{FileId, Member, MemberId, NodeId, Program};
use crate::tools::dafny::Arguments;

pub(super) struct Skipping<'a> {
    program: &'a Program,
    options: Arguments,
    /// The files in which a member has `{:only}`.
    focused_files: FxHashSet<FileId>,
    /// The members that share both file and module with such a one.
    beside_focus: FxHashSet<MemberId>,
}

impl<'a> Skipping<'a> {
    /// `options` are those in force.
    pub fn new(program: &'a Program, options: Arguments) -> Self {
        let focused_files: FxHashSet<FileId> =
            program.members().iter().filter(|member| has_focus(member)).map(|member| member.file).collect();
        let mut beside_focus = FxHashSet::default();
        for &file in &focused_files {
            let mut modules = vec![&program.file(file).tree.decls[..]];
            while let Some(decls) = modules.pop() {
                let mut own = Vec::new();
                add_members(decls, &mut own, &mut modules);
                let own: Vec<&Member> = own.into_iter().filter_map(|start| program.member_at(file, start)).collect();
                if own.iter().any(|member| has_focus(member)) {
                    beside_focus.extend(own.iter().map(|member| member.id));
                }
            }
        }
        Self { program, options, focused_files, beside_focus }
    }

    /// Why a member in which Dafny found no fault is not proved.
    pub fn reason(&self, result: &MemberResult) -> Option<SkipReason> {
        let member = self.program.member(result.member)?;
        // `{:only}` reaches those other modules of its file that can see it. They then cost the solver nothing.
        let is_hidden =
            self.beside_focus.contains(&member.id) || (self.focused_files.contains(&member.file) && result.cost == 0);
        if self.options.may_filter_out(&member.name) {
            Some(SkipReason::Filter)
        } else if is_hidden && !has_focus(member) {
            Some(SkipReason::OnlyElsewhere)
        } else {
            is_partly_assumed(self.program, member).then_some(SkipReason::OnlyWithin)
        }
    }
}

/// The starts of a module's own members, and the declarations of the modules within it.
fn add_members<'d>(decls: &'d [Decl], starts: &mut Vec<u32>, modules: &mut Vec<&'d [Decl]>) {
    for decl in decls {
        match decl {
            Decl::Module(module) => modules.push(&module.decls),
            Decl::Type(ty) => add_members(&ty.decls, starts, modules),
            Decl::Member(member) => starts.push(member.span.start),
            Decl::Import(_) | Decl::Export(_) | Decl::Field(_) => {}
        }
    }
}

fn has_focus(member: &Member) -> bool {
    member.decl.attributes.iter().any(|attribute| ["only", "verifyonly"].contains(&attribute.name.as_str()))
}

/// Goes by tokens, since the attributes of a type are not those of its constraint.
pub(super) fn is_trusted(program: &Program, member: &Member) -> bool {
    let file = program.file(member.file);
    let mut triples = file.tokens[member.decl.tokens.clone()].windows(3);
    triples.any(|tokens| tokens.iter().map(|it| file.slice(it.span)).eq([&b"{:"[..], b"verify", b"false"]))
}

/// Whether an attribute has Dafny assume some of the member's own obligations.
pub(super) fn is_partly_assumed(program: &Program, member: &Member) -> bool {
    let file = program.file(member.file);
    file.tokens[member.decl.tokens.clone()].windows(2).any(|pair| {
        let is_after_name = pair[0].span.start > member.decl.name.span.start;
        match (file.slice(pair[0].span), file.slice(pair[1].span)) {
            // An anonymous constructor's own attributes follow the keyword that stands for its name.
            (b"{:", b"only") | (b"@", b"VerifyOnly") => {
                is_after_name && member.node_at(pair[0].span.start) != NodeId::MEMBER
            }
            (b"{:", b"selective_checking") => true,
            _ => false,
        }
    })
}
