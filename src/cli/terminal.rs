//! Messages and the progress bar, on standard error.

use std::io::{IsTerminal, Write};
use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::error::{Setting, Spelling};
use crate::progress::{Observer, Progress};

/// Work that is over sooner than this shows no bar.
const QUIET_START: Duration = Duration::from_millis(400);

/// Prints a line. If standard error is closed, there is nobody to tell.
pub fn say(kind: &str, message: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{kind}: {message}");
}

/// The library's options, as this command's flags.
pub const FLAGS: Spelling = Spelling(|setting, value| {
    let flag = format!("--{}", setting.name().replace('_', "-"));
    match value {
        Some(names) if setting == Setting::Before => format!("{flag} {}", super::output::name_list(names.lines())),
        Some(value) => format!("{flag} {value}"),
        None => flag,
    }
});

/// A bar that shows on long work, on a terminal only.
#[derive(Clone)]
pub struct Bar {
    started: Option<Instant>,
    bar: Arc<OnceLock<ProgressBar>>,
}

impl Bar {
    pub fn new() -> Self {
        Self { started: std::io::stderr().is_terminal().then(Instant::now), bar: Arc::default() }
    }

    /// Takes the bar away, before anything is printed.
    pub fn clear(&self) {
        self.bar.get().inspect(|bar| bar.finish_and_clear());
    }
}

impl Observer for Bar {
    fn update(&self, progress: Progress) -> ControlFlow<()> {
        if self.started.is_some_and(|started| started.elapsed() > QUIET_START) {
            let bar = self.bar.get_or_init(|| {
                let style = ProgressStyle::with_template(
                    "{msg:13} {wide_bar} {percent:>3}% {elapsed}, about {eta} left in this stage",
                );
                let bar = ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
                bar.with_finish(ProgressFinish::AndClear)
            });
            if bar.message() != progress.stage.to_string() {
                bar.set_position(progress.done as u64);
                bar.reset_eta();
                bar.set_message(progress.stage.to_string());
            }
            bar.set_length(progress.total as u64);
            bar.set_position(progress.done as u64);
        }
        ControlFlow::Continue(())
    }
}
