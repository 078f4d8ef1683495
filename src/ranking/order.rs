//! Reads the rules' answer, and turns ranked nodes into ranked lines.
//!
//! The ranked relation's first column is a failing member and its second a node. A line takes the place of its best
//! node, and lines that tie on every key go in the order of the source.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Ids, Named};
use crate::dafny::{MemberId, Place, Program};
use crate::datalog::{Facts, Rules, Value};
use crate::sorting::SharedSort;

/// `Reason(node, order, text)` says in plain words why a node is suspect.
pub const REASON: &str = "Reason";

/// A last sort key of this name only makes the order definite, so rows that differ in it alone count as tied.
const TIE_BREAKER: &str = "order";

/// A row of the ranked relation.
#[derive(Clone, Debug, PartialEq)]
pub struct RankedNode {
    pub member: MemberId,
    pub place: Place,
    /// The first sort key, or 0 if that is not a number.
    pub score: f64,
    /// Lower is better; rows share it if all their keys are equal.
    level: usize,
    /// As `level`, without the tie breaker.
    tie_group: usize,
    pub reasons: Vec<String>,
    pub row: Vec<Value>,
}

#[derive(Debug)]
pub struct RankedLine<'a> {
    pub best: &'a RankedNode,
    /// The failing members for which any node of the line is ranked.
    pub members: BTreeSet<MemberId>,
    /// Whether it ties with the line before.
    pub tied: bool,
}

/// Says what is wrong, and how to mend it, if the rules' answer could not be read as a ranking.
pub fn check_shape(rules: &Rules) -> Result<(), String> {
    const EXAMPLE: &str = "`relation Suspect(member: Member, node: Node, score: Float);`";
    let types =
        |name| rules.relation(name).map(|found| found.columns.iter().map(|it| it.type_name).collect::<Vec<_>>());
    let Some(ranking) = rules.ranking() else {
        return Err(format!("there is no `rank`; declare {EXAMPLE} and add `rank Suspect by score desc;`"));
    };
    if !types(&ranking.relation).is_some_and(|types| types.starts_with(&["Member", "Node"])) {
        let name = &ranking.relation;
        return Err(format!("`{name}` is ranked, so it must begin with a failing member and a node, as in {EXAMPLE}"));
    }
    if types(REASON).is_some_and(|types| types != ["Node", "Int", "Text"]) {
        return Err(format!("`{REASON}` must be declared as `relation {REASON}(node: Node, order: Int, text: Text);`"));
    }
    Ok(())
}

/// Best first.
pub fn ranked_nodes(rules: &Rules, output: &Facts, ids: &Ids) -> Vec<RankedNode> {
    let Some(ranking) = rules.ranking() else { return Vec::new() };
    let mut telling = ranking.clone();
    telling.keys.pop_if(|key| key.name == TIE_BREAKER);
    // Rows come sorted, and so in each node's `order`.
    let mut reasons = FxHashMap::<u64, Vec<String>>::default();
    for row in output.rows(REASON) {
        if let [Value::Id(node), _, Value::Text(text)] = row {
            reasons.entry(*node).or_default().push(text.to_string());
        }
    }
    let mut nodes: Vec<RankedNode> = Vec::new();
    for row in ranking.sort(output) {
        let [Value::Id(member), Value::Id(node), ..] = *row else { continue };
        let (Some(Named::Member(member)), Some(Named::Node(place))) = (ids.named(member), ids.named(node)) else {
            continue;
        };
        let (level, tie_group) = nodes.last().map_or((0, 0), |last| {
            let differs = [ranking, &telling].map(|keys| usize::from(keys.compare(&last.row, row).is_ne()));
            (last.level + differs[0], last.tie_group + differs[1])
        });
        let score = ranking.keys.first().and_then(|key| row.get(key.column)?.as_float()).unwrap_or(0.0);
        let reasons = reasons.get(&node).cloned().unwrap_or_default();
        nodes.push(RankedNode { member, place, score, level, tie_group, reasons, row: row.to_vec() });
    }
    nodes
}

/// Best first, each line once.
pub fn by_line<'a>(program: &Program, nodes: &'a [RankedNode]) -> Vec<RankedLine<'a>> {
    let mut located: Vec<_> = nodes.iter().filter_map(|node| Some((node, program.locate(node.place)?))).collect();
    located.order_by_key(|&(node, (file, span))| (node.level, file, span.start, std::cmp::Reverse(span.end)));
    let mut lines: Vec<RankedLine> = Vec::new();
    let mut indices = FxHashMap::default();
    for (node, (file, span)) in located {
        let index = *indices.entry((file, program.file(file).lines.line(span.start))).or_insert(lines.len());
        if index == lines.len() {
            let tied = lines.last().is_some_and(|last| last.best.tie_group == node.tie_group);
            lines.push(RankedLine { best: node, members: BTreeSet::new(), tied });
        }
        lines[index].members.insert(node.member);
    }
    lines
}
