//! The front ends. Each turns its user's request into calls of `queries::Analysis` and renders the answer.

pub mod command_line;
pub mod evaluation;
mod live;
mod lsp;
pub mod options;
pub mod render;
