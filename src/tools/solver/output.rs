//! Reads what Z3 prints: for each query a verdict, then the values or an error in their place.

use super::{Answer, Query};

/// The error is the text from the first thing that does not fit.
pub fn read(text: &str, queries: &[&Query]) -> Result<Vec<Answer>, String> {
    let mut items = items(text).into_iter();
    let answer = |query: &&Query| {
        let (verdict, model) = (items.next().unwrap_or_default(), items.next().unwrap_or_default());
        let answer = match verdict {
            _ if model.is_empty() => None,
            "sat" => values(model).filter(|values| values.len() == query.terms.len()).map(Answer::Satisfiable),
            "unsat" => Some(Answer::Unsatisfiable),
            "unknown" => Some(Answer::Unknown),
            _ => None,
        };
        answer.ok_or_else(|| format!("{verdict} {model}"))
    };
    queries.iter().map(answer).collect()
}

/// The right sides of `((true true) (term value) ...)`. The first pair is there because the list may not be empty.
fn values(model: &str) -> Option<Vec<String>> {
    let value = |pair| Some(inside(pair)?.get(1)?.split_whitespace().collect::<Vec<_>>().join(" "));
    inside(model)?.into_iter().map(value).collect::<Option<Vec<_>>>()?.get(1..).map(<[_]>::to_vec)
}

fn inside(list: &str) -> Option<Vec<&str>> {
    Some(items(list.strip_prefix('(')?.strip_suffix(')')?))
}

/// The outermost words and lists.
fn items(text: &str) -> Vec<&str> {
    let (mut items, mut start, mut depth, mut in_string) = (Vec::new(), None, 0usize, false);
    for (offset, character) in text.char_indices() {
        match character {
            '"' => in_string = !in_string,
            '(' if !in_string => depth += 1,
            ')' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        if !character.is_whitespace() {
            start.get_or_insert(offset);
        } else if depth == 0 && !in_string {
            items.extend(start.take().map(|start| &text[start..offset]));
        }
    }
    items.extend(start.map(|start| &text[start..]));
    items
}
