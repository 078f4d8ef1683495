//! Objects and arrays. A copy of the heap costs nothing until one of the two is written.

use std::rc::Rc;

use super::Value;
use crate::dafny::types::TypeId;

/// Objects are numbered in the order of allocation, so `fresh` compares with an earlier heap's length.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Heap(Rc<Vec<Object>>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Object {
    pub shape: Shape,
    /// An object's fields in the order of its class, or an array's elements row by row.
    pub cells: Rc<Vec<Value>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shape {
    /// `None` for a plain `object`.
    Instance(Option<TypeId>),
    /// One dimension, whose length is the number of cells.
    Array,
    Grid(Rc<[usize]>),
}

impl Object {
    pub fn length(&self, dimension: usize) -> Option<usize> {
        match &self.shape {
            Shape::Array => (dimension == 0).then_some(self.cells.len()),
            Shape::Grid(lengths) => lengths.get(dimension).copied(),
            Shape::Instance(_) => None,
        }
    }
}

impl Shape {
    pub fn of_lengths(lengths: &[usize]) -> Shape {
        if lengths.len() == 1 { Shape::Array } else { Shape::Grid(lengths.into()) }
    }
}

impl Heap {
    pub fn objects(&self) -> &[Object] {
        &self.0
    }

    pub fn get(&self, reference: u32) -> Option<&Object> {
        self.0.get(reference as usize)
    }

    pub fn get_mut(&mut self, reference: u32) -> Option<&mut Object> {
        Rc::make_mut(&mut self.0).get_mut(reference as usize)
    }

    pub fn allocate(&mut self, shape: Shape, cells: Vec<Value>) -> Value {
        Rc::make_mut(&mut self.0).push(Object { shape, cells: Rc::new(cells) });
        Value::Ref(self.0.len() as u32 - 1)
    }

    pub(super) fn without_newest(&self) -> Heap {
        Heap(Rc::new(self.0[..self.0.len().saturating_sub(1)].to_vec()))
    }

    /// A cell that no older heap shares.
    #[inline]
    pub(super) fn unshared_cell(&mut self, reference: u32, cell: usize) -> Option<&mut Value> {
        Rc::get_mut(&mut Rc::get_mut(&mut self.0)?.get_mut(reference as usize)?.cells)?.get_mut(cell)
    }

    pub fn write(&mut self, reference: u32, cell: usize, value: Value) {
        if let Some(slot) = self.get_mut(reference).and_then(|object| Rc::make_mut(&mut object.cells).get_mut(cell)) {
            *slot = value;
        }
    }

    /// How many values the next write must copy because an older heap shares them.
    pub(super) fn copy_cost(&self, reference: u32) -> usize {
        let shared = Rc::strong_count(&self.0) > 1;
        let cells = self.get(reference).filter(|object| shared || Rc::strong_count(&object.cells) > 1);
        cells.map_or(0, |object| object.cells.len()) + if shared { self.0.len() } else { 0 }
    }
}
