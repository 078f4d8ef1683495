//! Types as a head applied to arguments.

use super::TypeId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Ty {
    pub head: Head,
    pub args: Vec<Ty>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Int,
    Nat,
    Real,
    Bool,
    Char,
    Bits(u32),
    Ordinal,
    Seq,
    Set {
        infinite: bool,
    },
    Multiset,
    Map {
        infinite: bool,
    },
    Tuple,
    /// The parameters, then the result.
    Arrow,
    Array {
        dimensions: u8,
        nullable: bool,
    },
    Object {
        nullable: bool,
    },
    /// A class, trait, datatype, newtype, subset type or abstract type.
    Declared {
        id: TypeId,
        nullable: bool,
    },
    Param(ParamId),
    /// Exists only during inference.
    Variable(u32),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ParamId(pub u32);

pub type Substitution = Vec<(ParamId, Ty)>;

impl Ty {
    pub const INT: Ty = Ty::plain(Head::Int);
    pub const REAL: Ty = Ty::plain(Head::Real);
    pub const BOOL: Ty = Ty::plain(Head::Bool);
    pub const CHAR: Ty = Ty::plain(Head::Char);
    pub const UNKNOWN: Ty = Ty::plain(Head::Unknown);

    pub const fn plain(head: Head) -> Ty {
        Ty { head, args: Vec::new() }
    }

    pub fn new(head: Head, args: impl Into<Vec<Ty>>) -> Ty {
        Ty { head, args: args.into() }
    }

    pub fn arg(&self, index: usize) -> &Ty {
        static UNKNOWN: Ty = Ty::UNKNOWN;
        self.args.get(index).unwrap_or(&UNKNOWN)
    }

    pub fn map_args(&self, change: impl FnMut(&Ty) -> Ty) -> Ty {
        Ty { head: self.head, args: self.args.iter().map(change).collect() }
    }

    pub fn substitute(&self, substitution: &[(ParamId, Ty)]) -> Ty {
        match substitution.iter().find(|(param, _)| self.head == Head::Param(*param)) {
            Some((_, ty)) => ty.clone(),
            None => self.map_args(|arg| arg.substitute(substitution)),
        }
    }

    pub fn mentions(&self, test: &impl Fn(Head) -> bool) -> bool {
        test(self.head) || self.args.iter().any(|arg| arg.mentions(test))
    }

    /// The number of its heads.
    pub fn size(&self) -> usize {
        1 + self.args.iter().map(Ty::size).sum::<usize>()
    }

    pub fn is_nullable(&self) -> bool {
        matches!(
            self.head,
            Head::Array { nullable: true, .. }
                | Head::Object { nullable: true }
                | Head::Declared { nullable: true, .. }
        )
    }
}
