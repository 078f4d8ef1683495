//! The relations of a language model's answers, which have one shape.

use super::FactWriter;
use crate::evidence::model::Opinion;

pub fn write(out: &mut FactWriter, relation: &'static str, opinion: &Opinion) {
    for (&place, rank) in opinion.suspects.iter().zip(1_i64..) {
        out.add(relation, [place.into(), rank.into()]);
    }
}
