//! What the runs so far have reached, and the comparisons that could take one further.

use std::cmp::Ordering;

use super::cases::Cases;
use crate::dafny::interpreter::{Code, Event, ExprId, Machine, Value, Watcher};
use crate::dafny::syntax::ast::BinaryOp;
use crate::dafny::types::RoutineId;

/// How many comparisons of one run are kept to steer by.
const MAX_OPEN: usize = 8;

#[derive(Clone, Debug)]
pub struct Comparison {
    pub op: BinaryOp,
    pub left: Value,
    pub right: Value,
}

/// For each statement whether it ran; for each condition its values, and for a comparison of integers
/// whether its sides were equal or adjacent. The last is boundary-value analysis, of contracts and code alike.
pub struct Coverage {
    pub cases: Cases,
    exprs: Vec<u8>,
    stmts: Vec<bool>,
    /// Whether the current run has reached something new.
    pub is_new: bool,
    /// Comparisons of the current run that have not yet come out both ways, or never with equal sides.
    pub open: Vec<(ExprId, Comparison)>,
    /// The comparisons made for the preconditions, and the last of them.
    pub progress: u32,
    pub last: Option<Comparison>,
    is_admitted: bool,
    /// What the preconditions reached, which counts once they hold.
    tentative: Vec<(ExprId, u8)>,
}

const FALSE: u8 = 1;
const TRUE: u8 = 2;
const EQUAL: u8 = 4;
const JUST_BELOW: u8 = 8;
const JUST_ABOVE: u8 = 16;

impl Coverage {
    pub fn new(code: &Code, routine: RoutineId) -> Coverage {
        let (exprs, stmts) = code.size();
        let (is_new, open, progress, last, is_admitted, tentative) = Default::default();
        Coverage {
            cases: Cases::new(code, routine),
            exprs: vec![0; exprs],
            stmts: vec![false; stmts],
            is_new,
            open,
            progress,
            last,
            is_admitted,
            tentative,
        }
    }

    pub fn start_run(&mut self) {
        (self.is_new, self.progress, self.last, self.is_admitted) = (false, 0, None, false);
        self.cases.start_run();
        self.open.clear();
        self.tentative.clear();
    }

    fn mark(&mut self, expr: ExprId, feature: u8) {
        if !self.is_admitted {
            return self.tentative.push((expr, feature));
        }
        let seen = &mut self.exprs[expr.0 as usize];
        self.is_new |= *seen & feature != feature;
        *seen |= feature;
    }
}

impl Watcher for Coverage {
    fn on(&mut self, machine: &mut Machine, event: Event) {
        match event {
            _ if machine.depth() > 1 => {}
            Event::EndExpr(id, &mut Ok(Value::Bool(truth))) => self.cases.note_truth(id, truth),
            Event::Compare { expr, op, left, right } => {
                self.cases.note_comparison(expr, || Comparison { op, left: left.clone(), right: right.clone() })
            }
            _ => {}
        }
        match event {
            Event::Admitted => {
                self.is_admitted = true;
                std::mem::take(&mut self.tentative).into_iter().for_each(|(expr, feature)| self.mark(expr, feature));
            }
            Event::BeginStmt(id) if self.is_admitted => {
                self.is_new |= !std::mem::replace(&mut self.stmts[id.0 as usize], true)
            }
            Event::EndExpr(id, Ok(Value::Bool(truth))) => self.mark(id, if *truth { TRUE } else { FALSE }),
            Event::Compare { op, left, right, .. } if !self.is_admitted => {
                self.progress += 1;
                self.last = Some(Comparison { op, left: left.clone(), right: right.clone() });
            }
            Event::Compare { expr, op, left, right } => {
                if let (Value::Int(a), Value::Int(b)) = (left, right)
                    && a.abs_diff(*b) <= 1
                {
                    self.mark(
                        expr,
                        match a.cmp(b) {
                            Ordering::Less => JUST_BELOW,
                            Ordering::Equal => EQUAL,
                            Ordering::Greater => JUST_ABOVE,
                        },
                    );
                }
                let wanted = TRUE | FALSE | if matches!(left, Value::Int(_)) { EQUAL } else { 0 };
                let is_open = self.exprs[expr.0 as usize] & wanted != wanted;
                if is_open && self.open.len() < MAX_OPEN && self.open.iter().all(|(known, _)| *known != expr) {
                    self.open.push((expr, Comparison { op, left: left.clone(), right: right.clone() }));
                }
            }
            _ => {}
        }
    }
}
