//! An observer that sees a run's progress and may cancel it.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::{Error, Result};

/// A stage of a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Stage {
    /// Summarising the table. Counts columns.
    Preparing,
    /// Peeling off layers. Counts the variables placed.
    Layering,
    /// Searching for a better order. Counts shares of the work.
    Searching,
    /// Choosing parents. Counts variables.
    Selecting,
    /// Testing directions. Counts each edge twice.
    Orienting,
    /// Refitting on subsamples. Counts subsamples.
    Bootstrapping,
    /// Imputing missing values from a provisional graph. Counts the steps of all its rounds.
    #[strum(to_string = "imputing")]
    Filling,
    /// Estimating an effect. Counts estimates.
    Estimating,
    /// Holding a graph against the table. Counts variables.
    Checking,
    /// Scoring new rows. Counts rows.
    Scoring,
}

/// How far a run has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The current stage.
    pub stage: Stage,
    /// The steps of it that are finished.
    pub done: usize,
    /// The steps that it has.
    pub total: usize,
}

/// Sees a run's progress, and may stop it. Any fitting closure is one.
///
/// It is called between regressions, from any thread but one call at a time, and often with a
/// count that has not changed. Keep it cheap.
///
/// ```
/// use std::ops::ControlFlow;
/// use npvar::{Error, Npvar, progress::Progress, simulate::Simulation};
///
/// let data = Simulation::chain(5).sample(200)?.data;
/// let stop_at_two = |progress: Progress| match progress.done {
///     0 | 1 => ControlFlow::Continue(()),
///     _ => ControlFlow::Break(()),
/// };
/// let result = Npvar::default().observer(stop_at_two).fit(&data);
/// assert!(matches!(result, Err(Error::Cancelled)));
/// # Ok::<(), Error>(())
/// ```
pub trait Observer: Send + Sync {
    /// Returns `Break` to end the run with [`Error::Cancelled`].
    fn update(&self, progress: Progress) -> ControlFlow<()>;
}

impl<F: Fn(Progress) -> ControlFlow<()> + Send + Sync> Observer for F {
    fn update(&self, progress: Progress) -> ControlFlow<()> {
        self(progress)
    }
}

/// The observer, if any, as a builder holds it.
#[derive(Clone, Default)]
pub(crate) struct SharedObserver(Option<Arc<dyn Observer>>);

impl fmt::Debug for SharedObserver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.is_some() { "Some(..)" } else { "None" })
    }
}

/// An observer changes no result, so options are equal whichever they have.
impl PartialEq for SharedObserver {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl SharedObserver {
    pub fn new(observer: impl Observer + 'static) -> Self {
        Self(Some(Arc::new(observer)))
    }

    /// Starts to watch one run.
    pub fn watch(&self) -> Watch {
        let progress = Mutex::new(Progress { stage: Stage::Preparing, done: 0, total: 0 });
        let run = |observer| Arc::new(ObservedRun { observer, progress, cancelled: AtomicBool::new(false) });
        Watch { run: self.0.clone().map(run), counts: true }
    }
}

struct ObservedRun {
    observer: Arc<dyn Observer>,
    progress: Mutex<Progress>,
    cancelled: AtomicBool,
}

/// One run's line to its observer. Every method fails once the observer has cancelled.
#[derive(Clone, Default)]
pub(crate) struct Watch {
    run: Option<Arc<ObservedRun>>,
    counts: bool,
}

impl Watch {
    /// A watch for a run inside a run: it can be cancelled, and leaves the counts alone.
    pub fn nested(&self) -> Self {
        Self { run: self.run.clone(), counts: false }
    }

    pub fn begin(&self, stage: Stage, total: usize) -> Result<()> {
        self.tell(|progress| *progress = Progress { stage, done: 0, total })
    }

    pub fn advance(&self, steps: usize) -> Result<()> {
        self.tell(|progress| progress.done += steps)
    }

    /// Gives the observer a chance to cancel.
    pub fn check(&self) -> Result<()> {
        self.advance(0)
    }

    fn tell(&self, change: impl FnOnce(&mut Progress)) -> Result<()> {
        let Some(run) = &self.run else { return Ok(()) };
        let mut progress = run.progress.lock().unwrap_or_else(PoisonError::into_inner);
        if self.counts {
            change(&mut progress);
        }
        if run.cancelled.load(Ordering::Relaxed) || run.observer.update(*progress).is_break() {
            run.cancelled.store(true, Ordering::Relaxed);
            return Err(Error::Cancelled);
        }
        Ok(())
    }
}
