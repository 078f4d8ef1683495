//! Turns a report's offsets into those of the files as saved.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::report::{Edit, Location, Report};
use crate::encoding::Encoding;
use crate::sorting::SharedSort;

impl Report {
    /// The report that the command line prints as JSON: its offsets and sources are those of the files as saved. It
    /// differs only for files in UTF-16 or UTF-32, which are analysed as UTF-8.
    pub fn as_saved(&self) -> Cow<'_, Report> {
        if self.sources.values().all(|source| source.encoding == Encoding::Utf8) {
            return Cow::Borrowed(self);
        }
        let mut report = self.clone();
        for (name, mut offsets) in offsets(&mut report) {
            let Some(source) = self.sources.get(name) else { continue };
            offsets.order();
            let (mut decoded, mut saved) = (0, 0);
            for offset in offsets {
                let between = source.bytes.get(decoded as usize..*offset as usize).unwrap_or_default();
                (decoded, saved) = (*offset, saved + source.encoding.encode(between).len() as u32);
                *offset = saved;
            }
        }
        for source in report.sources.values_mut() {
            // Nothing is left to convert, should this be asked again.
            source.bytes = std::mem::replace(&mut source.encoding, Encoding::Utf8).encode(&source.bytes).into();
        }
        Cow::Owned(report)
    }
}

fn offsets(report: &mut Report) -> BTreeMap<&String, Vec<&mut u32>> {
    let (mut locations, mut by_file) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for failure in &mut report.failures {
        locations.push(&mut failure.location);
        locations.extend(failure.obligations.iter_mut().map(|obligation| &mut obligation.location));
        locations.extend(failure.choices.iter_mut().map(|choice| &mut choice.location));
    }
    for suspect in &mut report.ranking {
        locations.push(&mut suspect.location);
        for Edit { file, start, end, .. } in suspect.fixes.iter_mut().flat_map(|fix| &mut fix.edits) {
            by_file.entry(&*file).or_default().extend([start, end]);
        }
    }
    for Location { file, start, end, .. } in locations {
        by_file.entry(&*file).or_default().extend([start, end]);
    }
    by_file
}
