//! Lets one thread stop a task that asks several questions of an analysis on another.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::queries::{Analysis, Error};

#[derive(Default)]
pub struct Cancellation(Mutex<State>);

#[derive(Default)]
struct State {
    is_requested: bool,
    /// Held only during a question, since an edit waits until all clones are dropped.
    asked: Option<Analysis>,
}

impl Cancellation {
    /// Asks a question that can be cancelled. After an error the caller must drop the analysis.
    pub fn ask<T>(
        &self,
        analysis: &Analysis,
        question: impl FnOnce(&Analysis) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.hold(Some(analysis.clone()))?;
        let answer = question(analysis);
        self.hold(None).and(answer)
    }

    /// Marks the task as cancelled. The work that is returned stops the question in progress, and waits for that.
    pub fn request(&self) -> impl FnOnce() + Send + use<> {
        let mut state = self.state();
        state.is_requested = true;
        let mut asked = state.asked.take();
        move || asked.iter_mut().for_each(Analysis::cancel)
    }

    pub fn is_requested(&self) -> bool {
        self.state().is_requested
    }

    fn hold(&self, analysis: Option<Analysis>) -> Result<(), Error> {
        let mut state = self.state();
        if state.is_requested {
            return Err(Error::Cancelled);
        }
        state.asked = analysis;
        Ok(())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
