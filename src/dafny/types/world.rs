//! A program together with its declarations.

use std::ops::Deref;

use super::{Declarations, RoutineId};
use crate::dafny::{MemberId, Program};

/// Only the first one for a program costs anything: they all share its tables.
pub struct World<'p> {
    pub program: &'p Program,
    declarations: &'p Declarations<'p>,
}

impl<'p> World<'p> {
    pub fn new(program: &'p Program) -> World<'p> {
        World { program, declarations: program.declarations() }
    }

    pub fn routine_of(&self, member: MemberId) -> Option<RoutineId> {
        self.program.index_of(member).map(|index| RoutineId(index as u32))
    }
}

impl<'p> Deref for World<'p> {
    type Target = Declarations<'p>;

    fn deref(&self) -> &Declarations<'p> {
        self.declarations
    }
}
