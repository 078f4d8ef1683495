//! Inputs that Z3 finds for the clauses of a contract.

use crate::dafny::MemberId;
use crate::queries::Error;
use crate::queries::database::{Db, File};

/// In the spelling of Dafny's counterexamples. Asked for only under `--solver`.
pub fn examples(_db: &dyn Db, _root: File, _member: MemberId) -> Result<Vec<String>, Error> {
    Ok(Vec::new())
}
