//! Whether anything of a program could be read, when there is no Dafny to say so.

use std::path::Path;

use super::{Analysis, Error, project, source};
use crate::dafny::types::{Checked, World};
use crate::dafny::{Member, Program};
use crate::evidence::runs::is_testable;

impl Analysis {
    /// Fails if Dafny was not used and every member with code has a syntax or type error. A report on such a file is
    /// still worth showing, so this is no error of `locate`.
    pub(crate) fn check_readable(&self, path: &Path) -> Result<(), Error> {
        if self.dafny_version().is_some() {
            return Ok(());
        }
        self.ask(path, |db, root| {
            // What uses a standard library that is not installed is not wrong for that.
            if project::settings(db, root)?.standard_libraries && db.context().standard_libraries().is_empty() {
                return Ok(());
            }
            let program = source::program(db, root)?;
            let all = program.to_verify();
            let has_code = all.iter().any(|member| is_testable(member));
            let members = all.into_iter().filter(|member| is_testable(member) || !has_code);
            let errors: Option<Vec<String>> = members.map(|member| error(program, member)).collect();
            errors.iter().flatten().next().map_or(Ok(()), |first| {
                Err(Error::Input(format!("{first}; faultline understands no member of the file, so nothing was checked. If Dafny accepts the file, run with Dafny")))
            })
        })
    }
}

fn error(program: &Program, member: &Member) -> Option<String> {
    let (file, world) = (program.file(member.file), World::new(program));
    let (span, message) = if member.decl.readable {
        let (node, message) = Checked::new(&world, world.routine_of(member.id)?).error?;
        (member.node(node).map_or(member.decl.name.span, |node| node.span), message)
    } else {
        (member.decl.name.span, format!("{} has a syntax error", member.name))
    };
    Some(format!("{}:{}: {message}", file.path.display(), file.lines.line(span.start)))
}
