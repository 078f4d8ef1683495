//! Unified diffs that `git apply` takes.

use std::io::{self, Write};
use std::path::Path;

use crate::queries::absolute;

/// Lines end at LF alone, as git has it, so that every other byte passes through.
pub fn write(out: &mut dyn Write, path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    // Git takes no `..` in a name, so the path of an included file is resolved first.
    let (here, whole) = (absolute(Path::new(".")), absolute(path));
    let name = whole.strip_prefix(here).unwrap_or(&whole).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let end = if name.contains(' ') { "\t" } else { "" };
    writeln!(out, "--- a/{name}{end}\n+++ b/{name}{end}")?;
    let [old, new] = [old, new].map(|text| text.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    for hunk in similar::group_diff_ops(similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new), 3) {
        writeln!(out, "{}", similar::udiff::UnifiedHunkHeader::new(&hunk))?;
        for change in hunk.iter().flat_map(|op| op.iter_changes(&old, &new)) {
            write!(out, "{}", change.tag())?;
            out.write_all(change.value())?;
            if !change.value().ends_with(b"\n") {
                out.write_all(b"\n\\ No newline at end of file\n")?;
            }
        }
    }
    Ok(())
}
