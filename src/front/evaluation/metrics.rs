//! From a ranking to a row, and from a row to EXAM and Top-k.

use std::collections::BTreeSet;

use super::results::{Position, Row, Size};

/// One line of a ranking.
#[derive(Clone, Copy)]
pub struct Ranked {
    /// 0 for a line of another file, which costs effort and is never the fault.
    pub line: u32,
    /// Whether only a tie-break puts it after the line before.
    pub tied: bool,
}

/// Finds the labelled lines in a ranking. A repeated line counts where it first stands.
pub fn place(ranking: &[Ranked], labels: &[u32]) -> Row {
    let mut seen = BTreeSet::new();
    let mut lines = Vec::new();
    let mut first = None;
    for group in ranking.chunk_by(|_, next| next.tied) {
        let before = lines.len();
        lines.extend(group.iter().map(|ranked| ranked.line).filter(|&line| line == 0 || seen.insert(line)));
        if let Some(offset) = lines[before..].iter().position(|line| Some(line) == labels.first()) {
            let best = before as u32 + 1;
            first = Some(Position { rank: best + offset as u32, best, worst: lines.len() as u32 });
        }
    }
    Row {
        ranked: lines.len() as u32,
        top: lines.iter().copied().take(5).collect(),
        first,
        any: lines.iter().position(|line| labels.contains(line)).map(|index| index as u32 + 1),
        ..Row::default()
    }
}

/// Which lines a search is charged against.
#[derive(Clone, Copy)]
pub enum Scope {
    File,
    Method,
    ExecutableInFile,
    ExecutableInMethod,
}

/// Where a line stands among those that tie with it.
#[derive(Clone, Copy)]
pub enum Ties {
    AsRanked,
    Best,
    Average,
    Worst,
}

impl Row {
    /// The share of the other lines in scope that are read before the first labelled one.
    pub fn exam(&self, file: Size, scope: Scope, ties: Ties) -> f64 {
        let method = self.method.unwrap_or(file);
        let lines = match scope {
            Scope::File => file.lines,
            Scope::Method => method.lines,
            Scope::ExecutableInFile => file.executable,
            Scope::ExecutableInMethod => method.executable,
        };
        match lines {
            // The file could not be read, and scores as every empty ranking does.
            0 => return 0.5,
            1 => return 0.0,
            _ => {}
        }
        let (others, ranked) = (f64::from(lines - 1), f64::from(self.ranked));
        // After a miss, the lines left are read in random order.
        let wasted = self.rank(ties).map_or(ranked + (others - ranked) / 2.0, |rank| rank - 1.0);
        wasted.min(others) / others
    }

    /// Whether the first labelled line is among the first `k`.
    pub fn first_within(&self, k: u32, ties: Ties) -> bool {
        self.rank(ties).is_some_and(|rank| rank <= f64::from(k))
    }

    pub fn any_within(&self, k: u32) -> bool {
        self.any.is_some_and(|rank| rank <= k)
    }

    fn rank(&self, ties: Ties) -> Option<f64> {
        self.first.map(|Position { rank, best, worst }| match ties {
            Ties::AsRanked => rank.into(),
            Ties::Best => best.into(),
            Ties::Average => f64::midpoint(best.into(), worst.into()),
            Ties::Worst => worst.into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: Size = Size { lines: 21, executable: 11 };

    /// Each inner list is a group of tied lines.
    fn row(groups: &[&[u32]], labels: &[u32]) -> Row {
        let ranked =
            |group: &&[u32]| (0..).zip(*group).map(|(i, &line)| Ranked { line, tied: i > 0 }).collect::<Vec<_>>();
        place(&groups.iter().flat_map(ranked).collect::<Vec<_>>(), labels)
    }

    #[test]
    fn exam_counts_the_lines_read_in_vain() {
        let exam = |groups| row(groups, &[7]).exam(FILE, Scope::File, Ties::AsRanked);
        assert_eq!(exam(&[&[7], &[2]]), 0.0);
        assert_eq!(exam(&[&[1], &[2], &[1], &[7]]), 0.1);
        assert_eq!(exam(&[&[0], &[0], &[7]]), 0.1);
        assert_eq!(exam(&[]), 0.5);
        assert_eq!(exam(&[&[1, 2, 3, 4]]), 0.6);
    }

    #[test]
    fn a_narrow_scope_still_charges_for_every_line_and_is_capped() {
        let mut row = row(&[&[1], &[2], &[3], &[4], &[7]], &[7]);
        let exams = |row: &Row| {
            [Scope::File, Scope::ExecutableInFile, Scope::Method, Scope::ExecutableInMethod]
                .map(|scope| row.exam(FILE, scope, Ties::AsRanked))
        };
        assert_eq!(exams(&row), [0.2, 0.4, 0.2, 0.4]);
        row.method = Some(Size { lines: 9, executable: 3 });
        assert_eq!(exams(&row), [0.2, 0.4, 0.5, 1.0]);
        row.method = Some(Size { lines: 1, executable: 1 });
        assert_eq!(exams(&row), [0.2, 0.4, 0.0, 0.0]);
    }

    #[test]
    fn ties_span_their_group() {
        let row = row(&[&[1], &[2, 7, 3, 4], &[5]], &[7, 2]);
        assert_eq!(row.first, Some(Position { rank: 3, best: 2, worst: 5 }));
        assert_eq!((row.any, row.ranked, &*row.top), (Some(2), 6, &[1, 2, 7, 3, 4][..]));
        assert_eq!(row.exam(FILE, Scope::File, Ties::Average), 0.125);
        let within_three = [Ties::Best, Ties::AsRanked, Ties::Average, Ties::Worst].map(|t| row.first_within(3, t));
        assert_eq!(within_three, [true, true, false, false]);
    }
}
