//! The mutation operators, under their usual names.

use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
#[value(rename_all = "UPPER")]
pub enum Operator {
    Aor,
    Ror,
    Cor,
    Bbr,
    Aoi,
    Coi,
    Aod,
    Cod,
    Lvr,
    Evr,
    Ver,
    Lbi,
    Mrr,
    Map,
    Mvr,
    Sar,
    Cir,
    Cbe,
    Dcr,
    Far,
    Sdl,
    Odl,
    Sws,
}

impl Operator {
    pub fn all() -> impl Iterator<Item = Operator> {
        Operator::value_variants().iter().copied()
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_uppercase()
    }

    pub fn description(self) -> &'static str {
        match self {
            Operator::Aor => "another arithmetic operator",
            Operator::Ror => "another comparison",
            Operator::Cor => "another logical connective",
            Operator::Bbr => "a condition becomes true or false",
            Operator::Aoi => "a number is negated",
            Operator::Coi => "a condition is negated",
            Operator::Aod => "a minus sign is dropped",
            Operator::Cod => "a logical negation is dropped",
            Operator::Lvr => "a literal changes",
            Operator::Evr => "an expression becomes its type's default",
            Operator::Ver => "another variable of that type",
            Operator::Lbi => "a loop's body starts with break",
            Operator::Mrr => "a call becomes its result's default",
            Operator::Map => "a call becomes one of its arguments",
            Operator::Mvr => "a call becomes a variable",
            Operator::Sar => "two arguments trade places",
            Operator::Cir => "a collection is emptied, or an empty one filled",
            Operator::Cbe => "an if becomes one of its branches",
            Operator::Dcr => "another constructor of the datatype",
            Operator::Far => "another field of the object",
            Operator::Sdl => "a statement or a block is dropped",
            Operator::Odl => "an operator is dropped everywhere, with one operand",
            Operator::Sws => "two neighbouring statements trade places",
        }
    }
}
