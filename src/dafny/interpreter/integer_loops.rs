//! A short cut for long loops over small integers that have nothing to check: they run as flat code on registers.
//!
//! Like [`super::quick`] it has no effect unless it gets to the end. After an overflow, a division by zero or too many
//! steps, the general loop goes on from where it was.

use std::rc::Rc;

use super::code::{Target, TargetKind};
use super::machine::CHECKPOINT_STEPS;
use super::quick::{calculate, compare};
use super::{Action, Code, ExprId, Machine, Op, Slot, StmtId, Value};
use crate::cancellation::checkpoint;
use crate::dafny::syntax::ast::BinaryOp;

/// Every value is a valid index into the registers, so no access needs a check.
type Register = u8;

enum Step {
    Calculate { op: BinaryOp, left: Register, right: Register, to: Register },
    Copy { from: Register, to: Register },
    JumpIf { op: BinaryOp, left: Register, right: Register, is: bool, to: usize },
    Jump(usize),
    Repeat,
}

#[derive(Default)]
pub(super) struct IntegerLoop {
    steps: Vec<Step>,
    /// The first values, which are the constants.
    registers: Vec<i64>,
    variables: Vec<(Slot, Register)>,
}

impl Machine<'_> {
    /// Runs the loop from its guard to its end, if it can.
    pub(super) fn finish_integer_loop(&mut self, guard: ExprId, body: StmtId) -> Option<()> {
        let translate = || IntegerLoop::new(self.code, guard, body).map(Rc::new);
        let flat = self.integer_loops.entry(body).or_insert_with(translate).clone()?;
        let mut registers = [0; 1 << Register::BITS];
        registers[..flat.registers.len()].copy_from_slice(&flat.registers);
        for &(slot, register) in &flat.variables {
            let Value::Int(number) = self.local(slot) else { return None };
            registers[usize::from(register)] = *number;
        }
        self.steps_left = flat.run(&mut registers, self.steps_left)?;
        for &(slot, register) in &flat.variables {
            self.set(slot, Value::Int(registers[usize::from(register)]));
        }
        Some(())
    }
}

impl IntegerLoop {
    fn new(code: &Code, guard: ExprId, body: StmtId) -> Option<IntegerLoop> {
        let mut flat = IntegerLoop::default();
        let exits = flat.jumps_if(code, guard, false)?;
        flat.statement(code, body)?;
        flat.steps.push(Step::Repeat);
        flat.land(exits);
        Some(flat)
    }

    /// Gives the steps that are then left.
    fn run(&self, registers: &mut [i64; 1 << Register::BITS], mut steps_left: i64) -> Option<i64> {
        let mut next = 0;
        while let Some(step) = self.steps.get(next) {
            let read = |register: Register| registers[usize::from(register)];
            next += 1;
            match *step {
                Step::Calculate { op, left, right, to } => {
                    registers[usize::from(to)] = calculate(op, read(left), read(right))?;
                }
                Step::Copy { from, to } => registers[usize::from(to)] = read(from),
                Step::JumpIf { op, left, right, is, to } if compare(op, read(left), read(right))? == is => next = to,
                Step::JumpIf { .. } => {}
                Step::Jump(to) => next = to,
                Step::Repeat if steps_left > 0 => {
                    (next, steps_left) = (0, steps_left - 1);
                    if (steps_left as u64).is_multiple_of(CHECKPOINT_STEPS) {
                        checkpoint();
                    }
                }
                Step::Repeat => return None,
            }
        }
        Some(steps_left)
    }

    fn statement(&mut self, code: &Code, id: StmtId) -> Option<()> {
        match *code.action(id) {
            Action::Block(ref stmts) => stmts.iter().try_for_each(|&stmt| self.statement(code, stmt)),
            Action::Same(inner) => self.statement(code, inner),
            Action::If(guard, then, otherwise) => self.branches(code, guard, |flat, holds| {
                if holds { Some(then) } else { otherwise }.map_or(Some(()), |stmt| flat.statement(code, stmt))
            }),
            Action::Assign(ref targets, ref sources) => match (&targets[..], &sources[..]) {
                ([target], &[source]) => self.target(target).and_then(|to| self.assign(code, source, to)),
                ([first, second], &[a, b]) => {
                    let (first, second, held) = (self.target(first)?, self.target(second)?, self.register(0)?);
                    (first != second).then_some(())?;
                    self.assign(code, a, held)?;
                    self.assign(code, b, second)?;
                    self.steps.push(Step::Copy { from: held, to: first });
                    Some(())
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn assign(&mut self, code: &Code, source: ExprId, to: Register) -> Option<()> {
        let step = match *code.op(source) {
            Op::Local(_) | Op::Const(_) => Step::Copy { from: self.operand(code, source)?, to },
            Op::Binary(op, left, right) => {
                Step::Calculate { op, left: self.operand(code, left)?, right: self.operand(code, right)?, to }
            }
            Op::Same(inner) => return self.assign(code, inner, to),
            Op::If(guard, then, otherwise) => {
                let branch = |flat: &mut Self, holds| flat.assign(code, if holds { then } else { otherwise }, to);
                return self.branches(code, guard, branch);
            }
            _ => return None,
        };
        self.steps.push(step);
        Some(())
    }

    fn operand(&mut self, code: &Code, id: ExprId) -> Option<Register> {
        match *code.op(id) {
            Op::Local(slot) => self.variable(slot),
            Op::Const(Value::Int(number)) => self.register(number),
            Op::Const(_) => None,
            _ => self.register(0).filter(|&to| self.assign(code, id, to).is_some()),
        }
    }

    fn branches(&mut self, code: &Code, guard: ExprId, branch: impl Fn(&mut Self, bool) -> Option<()>) -> Option<()> {
        let to_second = self.jumps_if(code, guard, false)?;
        branch(self, true)?;
        let to_end = self.steps.len();
        self.steps.push(Step::Jump(0));
        self.land(to_second);
        branch(self, false)?;
        self.land(vec![to_end]);
        Some(())
    }

    /// Adds steps that jump if the condition has that value, and gives the jumps, which have yet to land.
    fn jumps_if(&mut self, code: &Code, condition: ExprId, is: bool) -> Option<Vec<usize>> {
        match *code.op(condition) {
            Op::Same(inner) => self.jumps_if(code, inner, is),
            Op::Binary(op, left, right) => {
                let (left, right) = (self.operand(code, left)?, self.operand(code, right)?);
                self.steps.push(Step::JumpIf { op, left, right, is, to: 0 });
                Some(vec![self.steps.len() - 1])
            }
            Op::Logic(left, (decides, result), right) => {
                let (early, mut late) = (self.jumps_if(code, left, decides)?, self.jumps_if(code, right, is)?);
                if result == is {
                    late.extend(early);
                } else {
                    self.land(early);
                }
                Some(late)
            }
            _ => None,
        }
    }

    /// Has the jumps lead to the next step.
    fn land(&mut self, jumps: Vec<usize>) {
        let next = self.steps.len();
        for jump in jumps {
            if let Step::JumpIf { to, .. } | Step::Jump(to) = &mut self.steps[jump] {
                *to = next;
            }
        }
    }

    fn target(&mut self, target: &Target) -> Option<Register> {
        let Target { kind: TargetKind::Local(slot), within: None, .. } = *target else { return None };
        self.variable(slot)
    }

    fn variable(&mut self, slot: Slot) -> Option<Register> {
        let known = self.variables.iter().find(|(other, _)| *other == slot).map(|&(_, register)| register);
        known.or_else(|| self.register(0).inspect(|&register| self.variables.push((slot, register))))
    }

    fn register(&mut self, value: i64) -> Option<Register> {
        Register::try_from(self.registers.len()).ok().inspect(|_| self.registers.push(value))
    }
}
