//! Finds the list of lines in an answer, which models wrap in reasoning, prose and code whatever they are told.

use rustc_hash::FxHashSet;
use serde_json::Value;

/// The numbers of the answer's list, each once, or `None` if it has no list.
///
/// A list with a line to itself beats one within a sentence, and a later one beats an earlier: models conclude last.
pub fn line_numbers(answer: &str) -> Option<Vec<i64>> {
    let text = answer.rsplit("</think>").next()?;
    if text.contains("<think>") {
        return None;
    }
    let lists = text.match_indices('[').filter_map(|(start, _)| {
        let (before, rest) = text.split_at(start);
        // `a[0]` is code.
        if before.ends_with(|c: char| c.is_alphanumeric() || matches!(c, '_' | ']' | ')')) {
            return None;
        }
        let (list, after) = rest.split_at_checked(rest[1..].find(['[', ']'])? + 2)?;
        let items: Vec<Value> = serde_json::from_str(list).ok()?;
        let numbers = items.iter().map(|item| item.as_i64().or_else(|| item.as_str()?.trim().parse().ok()));
        let padding = [' ', '\t', '\r', '`', '*'];
        let (before, after) = (before.trim_end_matches(padding), after.trim_start_matches(padding));
        let is_alone = (before.is_empty() || before.ends_with('\n')) && (after.is_empty() || after.starts_with('\n'));
        Some((is_alone, numbers.collect::<Option<Vec<i64>>>()?))
    });
    let (_, mut numbers) = lists.max_by_key(|(is_alone, numbers)| (*is_alone, !numbers.is_empty()))?;
    let mut seen = FxHashSet::default();
    numbers.retain(|&number| seen.insert(number));
    Some(numbers)
}
