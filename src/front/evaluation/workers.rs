//! Runs a job for each item on several threads, with a progress bar.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use indicatif::{ProgressBar, ProgressStyle};

use crate::queries::STACK_SIZE;
use crate::sorting::SharedSort;

/// The results are in the order of the items. With no `jobs`, there is a thread for each core.
///
/// Items are started in order and one at a time, so a slow one holds up no others.
pub fn map<T: Sync, R: Send>(items: &[T], jobs: Option<NonZeroUsize>, job: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some((index, job(items.get(index)?)))).collect::<Vec<_>>()
    };
    let mut done = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work).ok();
        let threads: Vec<_> = (0..count(jobs).min(items.len())).map_while(spawn).collect();
        let joined =
            threads.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        joined.flatten().collect::<Vec<_>>()
    });
    // Anything left is there because the system refused every thread.
    done.extend(work());
    done.order_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

pub fn count(jobs: Option<NonZeroUsize>) -> usize {
    jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
}

/// Drawn on stderr, and only if that is a terminal.
pub fn progress(total: usize, unit: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {prefix}, {eta} left {msg}");
    ProgressBar::new(total as u64).with_style(style.expect("the template is valid")).with_prefix(unit)
}
