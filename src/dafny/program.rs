//! A file with all that it includes, as a list of members with names and keys that no edit elsewhere changes.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::syntax::ast::{Decl, MemberDecl, MemberKind};
use super::syntax::lexer::{Token, TokenKind};
use super::{Node, NodeId, SourceFile, Span};

/// An index into [`Program::files`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

impl FileId {
    pub const ROOT: FileId = FileId(0);
}

/// A hash of the qualified name, so that stored evidence can name a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MemberId(pub u64);

/// A node of a member: a position that survives edits to layout and to other members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub member: MemberId,
    pub node: NodeId,
}

pub type Key = [u8; 32];

#[derive(Debug)]
pub struct Member {
    pub id: MemberId,
    /// With its modules and type, as in `Queues.Queue.Push`.
    pub name: String,
    pub file: FileId,
    pub decl: Arc<MemberDecl>,
    /// Whether it is declared inside a class, trait or other type.
    pub in_type: bool,
    /// What callers see: all of a function, and a method up to its body.
    interface: Summary,
    whole: Summary,
}

impl Member {
    pub fn nodes(&self) -> &[Node] {
        &self.decl.nodes
    }

    pub fn node(&self, id: NodeId) -> Option<&Node> {
        self.decl.nodes.get(id.index())
    }

    pub fn place(&self, node: NodeId) -> Place {
        Place { member: self.id, node }
    }

    /// The node itself, then its parents up to the member.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::successors(Some(node), |&id| self.node(id)?.parent)
    }

    /// The innermost node that holds the byte at `offset`, or else the member.
    pub fn node_at(&self, offset: u32) -> NodeId {
        let holders = (0..).map(NodeId).zip(self.nodes()).filter(|(_, node)| node.span.contains(offset));
        let size_then_depth = |(id, node): &(NodeId, &Node)| {
            (node.span.end - node.span.start, std::cmp::Reverse(self.ancestors(*id).count()))
        };
        holders.min_by_key(size_then_depth).map_or(NodeId::MEMBER, |(id, _)| id)
    }
}

/// A run of tokens: its hash, and the names that it mentions.
#[derive(Debug)]
struct Summary {
    hash: Key,
    words: BTreeSet<Box<[u8]>>,
}

impl Summary {
    fn of<'a>(tokens: impl Iterator<Item = (&'a SourceFile, &'a Token)>) -> Summary {
        let mut text = Vec::new();
        let mut words = Vec::new();
        for (file, token) in tokens {
            let bytes = file.slice(token.span);
            text.extend_from_slice(bytes);
            text.push(0);
            if token.kind == TokenKind::Word {
                words.push(bytes);
                // The older way to reveal a function names it with a prefix.
                words.extend(bytes.strip_prefix(b"reveal_"));
            }
            // Some members are used without being named.
            match bytes {
                b"new" => words.push(b"_ctor"),
                b":-" => words.extend([&b"IsFailure"[..], b"PropagateFailure", b"Extract"]),
                b"autocontracts" => words.extend([&b"Valid"[..], b"Repr"]),
                _ => {}
            }
        }
        words.sort_unstable();
        words.dedup();
        Summary { hash: blake3::hash(&text).into(), words: words.into_iter().map(Box::from).collect() }
    }
}

#[derive(Debug)]
pub struct Program {
    files: Vec<Arc<SourceFile>>,
    members: Vec<Member>,
    by_id: FxHashMap<MemberId, usize>,
    by_name: FxHashMap<Box<[u8]>, Vec<usize>>,
    type_names: BTreeSet<Box<[u8]>>,
    /// All tokens outside members: modules, imports, types and fields.
    context: Summary,
}

impl Program {
    /// The root file comes first.
    pub fn new(files: Vec<Arc<SourceFile>>) -> Program {
        let context = Summary::of(std::iter::empty());
        let (by_id, by_name, type_names) = Default::default();
        let mut program = Program { files: files.clone(), members: Vec::new(), by_id, by_name, type_names, context };
        let mut outside = Vec::new();
        for (id, file) in (0..).map(FileId).zip(&files) {
            let first = program.members.len();
            program.add_decls(id, &file.tree.decls, "", false);
            let mut next = 0;
            for member in &program.members[first..] {
                outside.extend(file.tokens[next..member.decl.tokens.start].iter().map(|token| (&**file, token)));
                next = member.decl.tokens.end;
            }
            outside.extend(file.tokens[next..].iter().map(|token| (&**file, token)));
        }
        program.context = Summary::of(outside.into_iter());
        program
    }

    fn add_decls(&mut self, file: FileId, decls: &[Decl], prefix: &str, in_type: bool) {
        for decl in decls {
            match decl {
                Decl::Module(module) => {
                    let path = module.path.iter().fold(prefix.to_owned(), |path, name| path + &name.text + ".");
                    self.add_decls(file, &module.decls, &path, false);
                }
                Decl::Type(ty) => {
                    self.type_names.extend(
                        [ty.name.text.clone(), format!("{}?", ty.name.text)].map(|name| name.as_bytes().into()),
                    );
                    if let Some(constraint) = &ty.constraint {
                        self.add_member(file, constraint, prefix, false);
                    }
                    self.add_decls(file, &ty.decls, &format!("{prefix}{}.", ty.name.text), true);
                }
                Decl::Member(member) => self.add_member(file, member, prefix, in_type),
                Decl::Import(_) | Decl::Field(_) => {}
            }
        }
    }

    fn add_member(&mut self, file: FileId, decl: &Arc<MemberDecl>, prefix: &str, in_type: bool) {
        let name = format!("{prefix}{}", decl.name.text);
        let [a, b, c, d, e, f, g, h, ..] = *blake3::hash(name.as_bytes()).as_bytes();
        let mut id = MemberId(u64::from_le_bytes([a, b, c, d, e, f, g, h]));
        // Dafny rejects a name declared twice, but a file being typed may have one.
        if self.by_id.contains_key(&id) {
            id = MemberId(id.0.wrapping_add(self.members.len() as u64));
        }
        let source = self.file(file).clone();
        let tokens = || source.tokens[decl.tokens.clone()].iter().map(|token| (&*source, token));
        let seen_until = decl.block().map_or(decl.span.end, |body| body.inside);
        let interface = Summary::of(tokens().take_while(|(_, token)| token.span.end <= seen_until));
        self.by_id.insert(id, self.members.len());
        self.by_name.entry(decl.name.text.as_bytes().into()).or_default().push(self.members.len());
        let whole = Summary::of(tokens());
        self.members.push(Member { id, name, file, decl: decl.clone(), in_type, interface, whole });
    }

    pub fn files(&self) -> &[Arc<SourceFile>] {
        &self.files
    }

    pub fn file(&self, id: FileId) -> &Arc<SourceFile> {
        &self.files[id.0 as usize]
    }

    /// The same program with other bytes in one file.
    pub fn with_text(&self, id: FileId, bytes: Vec<u8>) -> Program {
        let mut files = self.files.clone();
        let old = self.file(id);
        files[id.0 as usize] = Arc::new(SourceFile::parse(old.path.clone(), bytes, old.dialect));
        Program::new(files)
    }

    /// In source order, file by file.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    pub fn member(&self, id: MemberId) -> Option<&Member> {
        self.by_id.get(&id).map(|&index| &self.members[index])
    }

    pub fn member_at(&self, file: FileId, offset: u32) -> Option<&Member> {
        self.members.iter().find(|member| member.file == file && member.decl.span.contains(offset))
    }

    pub fn locate(&self, place: Place) -> Option<(FileId, Span)> {
        let member = self.member(place.member)?;
        Some((member.file, member.node(place.node)?.span))
    }

    /// The members whose names occur in this one: its callees, and perhaps a few more.
    pub fn mentioned_by(&self, id: MemberId) -> Vec<&Member> {
        let words = self.member(id).into_iter().flat_map(|member| &member.whole.words);
        let found: BTreeSet<usize> = words.filter_map(|word| self.by_name.get(word)).flatten().copied().collect();
        found.into_iter().map(|index| &self.members[index]).collect()
    }

    /// Changes whenever Dafny's verdict on the member can: with its tokens, its callees' contracts,
    /// the bodies of the functions that it sees, and the declarations around them.
    pub fn proof_key(&self, id: MemberId) -> Key {
        // Whether a call needs a proof of termination depends on the callee's body.
        let calls_back =
            |member: &Member| member.decl.block().is_some() && self.closure(member.id, &|_| true).1.contains(&id);
        let is_recursive = self.closure(id, &|_| true).1.contains(&id);
        self.closure(id, &|member| member.id == id || (is_recursive && calls_back(member))).0
    }

    /// Changes whenever a run of the member can: as [`Program::proof_key`], and with its callees' bodies.
    /// If its inputs may hold objects, the members of types count too, since they build those objects.
    pub fn run_key(&self, id: MemberId) -> Key {
        let takes_objects = self
            .member(id)
            .is_some_and(|member| member.in_type || !member.interface.words.is_disjoint(&self.type_names));
        let builders =
            self.members.iter().filter(|member| takes_objects && member.in_type && member.decl.block().is_some());
        self.closure_with(id, builders.map(|member| &member.whole).collect(), &|_| true).0
    }

    /// The keys of what any member could be made to call: all of each function, and each method's contract.
    pub fn callable_keys(&self) -> Vec<Key> {
        self.members
            .iter()
            .filter(|member| member.decl.kind != MemberKind::Lemma)
            .map(|member| member.interface.hash)
            .collect()
    }

    /// Hashes all that a member mentions by name, transitively, and lists the members so mentioned.
    fn closure(&self, id: MemberId, with_body: &dyn Fn(&Member) -> bool) -> (Key, BTreeSet<MemberId>) {
        self.closure_with(id, Vec::new(), with_body)
    }

    fn closure_with<'a>(
        &'a self,
        id: MemberId,
        mut pending: Vec<&'a Summary>,
        with_body: &dyn Fn(&Member) -> bool,
    ) -> (Key, BTreeSet<MemberId>) {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&id.0.to_le_bytes()).update(&self.context.hash);
        pending.extend(self.member(id).map(|member| &member.whole));
        // A type's constraint matters wherever a field or constructor has that type.
        let constraints = self.members.iter().filter(|member| member.decl.kind == MemberKind::Constraint);
        pending.extend(constraints.map(|member| &member.whole));
        let mut mentioned = BTreeSet::new();
        while let Some(summary) = pending.pop() {
            hasher.update(&summary.hash);
            for &index in summary.words.iter().filter_map(|word| self.by_name.get(word)).flatten() {
                let member = &self.members[index];
                // Each member spells its own name once, which is no call.
                let own_name = std::ptr::eq(summary, &member.whole) || std::ptr::eq(summary, &member.interface);
                if !own_name && mentioned.insert(member.id) {
                    hasher.update(&member.id.0.to_le_bytes());
                    pending.push(if with_body(member) { &member.whole } else { &member.interface });
                }
            }
        }
        (hasher.finalize().into(), mentioned)
    }
}
