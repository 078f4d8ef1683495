//! The lines that a language model suspects: the question that it is asked, and the reading of its answer.

mod prompt;
mod reading;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use crate::dafny::{FileId, NodeId, Place, Program};
use crate::tools::model::Answer;
pub use prompt::{Hints, MAX_FILE_BYTES, prompt};

/// A model's answer in terms of the program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Opinion {
    /// Best first, one for each line that it named.
    pub suspects: Vec<Place>,
    /// What was wrong with the answer.
    pub notes: Vec<String>,
}

/// At most this many unusable numbers are quoted in a note.
const QUOTED: usize = 10;

impl Opinion {
    pub fn of(program: &Program, answer: &Answer) -> Opinion {
        let mut opinion = Opinion::default();
        let Some(numbers) = reading::line_numbers(&answer.text) else {
            opinion.notes.push(if answer.cut_short {
                "the model ran out of tokens before it named any line; --max-tokens allows more".into()
            } else {
                "the model's answer holds no list of lines; another --seed asks again".into()
            });
            return opinion;
        };
        if numbers.is_empty() {
            opinion.notes.push("the model suspects no line".into());
        }
        let mut unusable = Vec::new();
        for number in numbers {
            match u32::try_from(number).ok().and_then(|line| first_on_line(program, line)) {
                Some(place) => opinion.suspects.push(place),
                None => unusable.push(number.to_string()),
            }
        }
        if !unusable.is_empty() {
            if unusable.len() > QUOTED {
                unusable.splice(QUOTED.., ["…".to_owned()]);
            }
            let lines = unusable.join(", ");
            opinion
                .notes
                .push(format!("the model also named lines on which no code begins, which are left out: {lines}"));
        }
        opinion
    }
}

/// The outermost of the first nodes that begin on a line of the root file.
fn first_on_line(program: &Program, line: u32) -> Option<Place> {
    let lines = &program.file(FileId::ROOT).lines;
    let span = (1..=lines.count()).contains(&line).then(|| lines.span(line))?;
    let members = program.members().iter().filter(|member| {
        member.file == FileId::ROOT && member.decl.span.start < span.end && span.start < member.decl.span.end
    });
    let nodes = members.flat_map(|member| (0..).map(NodeId).zip(member.nodes()).map(move |node| (member, node)));
    let (member, (id, _)) = nodes
        .filter(|(_, (_, node))| span.contains(node.span.start))
        .min_by_key(|(member, (id, node))| (node.span.start, Reverse(node.span.end), member.ancestors(*id).count()))?;
    Some(member.place(id))
}
