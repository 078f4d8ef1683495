//! The `layout` evidence: lines and text, straight from the program.

use super::Kind;
use crate::dafny::MemberId;
use crate::queries::Error;
use crate::queries::database::{Db, File};
use crate::ranking::facts::{self, FactWriter};

pub struct Layout;

impl Kind for Layout {
    fn name(&self) -> &'static str {
        "layout"
    }

    fn gather(&self, _db: &dyn Db, _root: File) -> Result<Vec<MemberId>, Error> {
        Ok(Vec::new())
    }

    fn write_facts(&self, _db: &dyn Db, _root: File, out: &mut FactWriter) -> Result<(), Error> {
        facts::layout::write(out);
        Ok(())
    }
}
