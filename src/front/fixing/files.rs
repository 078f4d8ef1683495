//! Puts fixed texts in the place of the user's files.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::encoding;
use crate::queries::{Error, Report};

/// Each file is replaced in one step, unless that would change its owner or part its hard links. None is if any has
/// changed since it was read.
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
    prepared.into_iter().try_for_each(Prepared::commit)
}

/// A new text, safe on disk beside the real file.
struct Prepared {
    copy: NamedTempFile,
    real: PathBuf,
    /// Open if the file has to be written over, since the copy cannot stand in for it.
    in_place: Option<File>,
}

fn prepare(path: &Path, text: &[u8], within: Option<&[PathBuf]>) -> io::Result<Prepared> {
    let real = path.canonicalize()?;
    within.map_or(Ok(()), |folders| check_place(&real, folders))?;
    let metadata = real.metadata()?;
    if metadata.permissions().readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    let mut copy = NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
    copy.write_all(text)?;
    let in_place =
        (!make_like(copy.as_file(), &metadata)).then(|| File::options().write(true).open(&real)).transpose()?;
    copy.as_file().set_permissions(metadata.permissions())?;
    copy.as_file().sync_all()?;
    Ok(Prepared { copy, real, in_place })
}

/// Gives the copy the file's owner and group, and says whether a rename will then change nothing but the text.
#[cfg(unix)]
fn make_like(copy: &File, original: &Metadata) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};
    original.nlink() == 1 && fchown(copy, Some(original.uid()), Some(original.gid())).is_ok()
}

/// Links and owners cannot be asked for here.
#[cfg(not(unix))]
fn make_like(_copy: &File, _original: &Metadata) -> bool {
    false
}

impl Prepared {
    fn commit(self) -> Result<(), Error> {
        let Prepared { mut copy, real, in_place } = self;
        let name = real.display();
        let Some(mut file) = in_place else {
            return copy.persist(&real).map(drop).map_err(|error| Error::Input(format!("{name}: {error}")));
        };
        let length = copy.rewind().and_then(|()| io::copy(&mut copy, &mut file));
        length.and_then(|length| file.set_len(length)).and_then(|()| file.sync_all()).map_err(|error| {
            copy.disable_cleanup(true);
            Error::Input(format!("{name} may be half written ({error}); its new text is in {}", copy.path().display()))
        })
    }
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
