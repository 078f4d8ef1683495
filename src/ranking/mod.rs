//! Evidence becomes relations, and the rules' answer becomes an order of lines. Nothing here decides what is
//! suspicious: that is up to the files in `rules/`.

pub mod facts;
mod ids;
mod order;

pub use ids::{Ids, Named};
pub use order::{REASON, RankedLine, RankedNode, by_line, check_shape, ranked_nodes};
