//! Puts fixed texts in the place of the user's files.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::encoding;
use crate::queries::{Error, Report};

/// Each file is replaced in one step, and none is if any has changed since it was read.
pub fn replace(report: &Report, texts: &BTreeMap<String, Vec<u8>>, within: Option<&[PathBuf]>) -> Result<(), Error> {
    let mut prepared = Vec::new();
    for (name, source) in report.sources.iter().filter(|(_, source)| !source.is_archive) {
        let refuse = |cause: &dyn std::fmt::Display| Error::Input(format!("{name}: {cause}; nothing was written"));
        let saved = std::fs::read(&source.path).map_err(|error| refuse(&error))?;
        if *encoding::decode(&saved) != *source.bytes {
            return Err(refuse(&"it has changed since it was analysed, so run the fix again"));
        }
        if let Some(text) = texts.get(name) {
            let encoding = encoding::Encoding::of(&saved);
            if encoding.encode(&source.bytes) != saved {
                return Err(refuse(&"it holds characters that do not decode and would be lost, so save it again"));
            }
            prepared.push(prepare(&source.path, &encoding.encode(text), within).map_err(|error| refuse(&error))?);
        }
    }
    for (file, path) in prepared {
        file.persist(&path).map_err(|error| Error::Input(format!("{}: {error}", path.display())))?;
    }
    Ok(())
}

/// The new text beside the real file, which a link may point to, with its permissions.
fn prepare(path: &Path, text: &[u8], within: Option<&[PathBuf]>) -> io::Result<(tempfile::NamedTempFile, PathBuf)> {
    let real = path.canonicalize()?;
    within.map_or(Ok(()), |folders| check_place(&real, folders))?;
    let permissions = real.metadata()?.permissions();
    if permissions.readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    let mut file = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
    file.write_all(text)?;
    file.as_file().set_permissions(permissions)?;
    file.as_file().sync_all()?;
    Ok((file, real))
}

fn check_place(real: &Path, folders: &[PathBuf]) -> io::Result<()> {
    let problem = if !real.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("dfy")) {
        "is not a .dfy file"
    } else if !folders.iter().any(|folder| real.starts_with(folder)) {
        "lies outside the working directory and the client's roots"
    } else {
        return Ok(());
    };
    Err(io::Error::other(format!("{} {problem}, so ask for the diff instead", real.display())))
}
