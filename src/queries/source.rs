//! From bytes to a program.

use std::sync::Arc;

use super::Error;
use super::database::{Db, File};
use crate::dafny::source::MAX_FILE_BYTES;
use crate::dafny::{Program, SourceFile};

/// More included files than this are refused.
const MAX_FILES: usize = 10_000;

#[salsa::tracked(no_eq)]
fn parse(db: &dyn Db, file: File) -> Result<Arc<SourceFile>, String> {
    let bytes = file.bytes(db).clone()?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(format!("it is larger than the limit of {} MiB; split it", MAX_FILE_BYTES >> 20));
    }
    Ok(Arc::new(SourceFile::parse(file.path(db), bytes, db.context().options.dialect())))
}

/// A file with all that it includes, each once. It changes with every edit: evidence reads `views` instead.
pub fn program(db: &dyn Db, root: File) -> Result<&Arc<Program>, Error> {
    follow_includes(db, root).as_ref().map_err(Error::clone)
}

#[salsa::tracked(no_eq)]
fn follow_includes(db: &dyn Db, root: File) -> Result<Arc<Program>, Error> {
    let unreadable = |cause| Error::Input(format!("cannot read {}: {cause}", root.path(db).display()));
    let (mut inputs, mut files) = (vec![root], vec![parse(db, root).clone().map_err(unreadable)?]);
    let mut next = 0;
    while let Some(including) = files.get(next).cloned() {
        for include in including.includes() {
            let path = including.path.parent().unwrap_or(&including.path).join(&include.path);
            let input = db.file(&path);
            if inputs.contains(&input) {
                continue;
            }
            let refuse = |cause| {
                let (name, line) = (including.path.display(), including.lines.line(include.span.start));
                Error::Input(format!("{name}:{line}: cannot include {}: {cause}", path.display()))
            };
            if files.len() == MAX_FILES {
                return Err(refuse(format!("a program may have at most {MAX_FILES} files; analyse a part of it")));
            }
            files.push(parse(db, input).clone().map_err(refuse)?);
            inputs.push(input);
        }
        next += 1;
    }
    Ok(Arc::new(Program::new(files)))
}
