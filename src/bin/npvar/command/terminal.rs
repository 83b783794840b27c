//! Messages and the progress bar, on standard error.

use std::io::{IsTerminal, Write};
use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use npvar::{Observer, Progress};

/// Work that is over sooner than this shows no bar.
const QUIET_START: Duration = Duration::from_millis(400);

/// Prints a line. If standard error is closed, there is nobody to tell.
pub fn say(kind: &str, message: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{kind}: {}", with_flags(&message.to_string()));
}

/// A message of the library, with this command's options in place of the methods that it names.
pub fn with_flags(message: &str) -> String {
    let with_values = [
        ("missing(Missing::DropRows)", "--missing drop-rows"),
        ("missing(Missing::Use)", "--missing use"),
        ("header(true)", "--header yes"),
        ("header(false)", "--header no"),
        ("decimal(Decimal::Point)", "--decimal point"),
        ("decimal(Decimal::Comma)", "--decimal comma"),
        ("discover", "npvar discover"),
    ];
    let alone = [
        "allow_slow",
        "categorical",
        "decimal",
        "encoding",
        "exclude",
        "group",
        "intervened",
        "keep_outliers",
        "missing_code",
        "ordinal",
    ];
    let message =
        with_values.iter().fold(message.to_owned(), |text, (method, flag)| text.replace(&format!("`{method}`"), flag));
    alone
        .iter()
        .fold(message, |text, method| text.replace(&format!("`{method}`"), &format!("--{}", method.replace('_', "-"))))
}

/// A bar that shows on long work, on a terminal only. It clears itself when it is dropped.
pub struct Bar {
    started: Option<Instant>,
    bar: OnceLock<ProgressBar>,
}

impl Bar {
    pub fn new() -> Self {
        Self { started: std::io::stderr().is_terminal().then(Instant::now), bar: OnceLock::new() }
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
