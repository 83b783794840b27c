//! Opening the inputs, and writing each output whole or not at all.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use super::failure::{Outcome, about};
use crate::io::{OutputFile, ReadError, buffered};

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// Runs a reader on a file, or on standard input for `-`.
pub fn read<T>(path: &Path, reader: impl FnOnce(&mut dyn Read) -> Result<T, ReadError>) -> Outcome<T> {
    about(
        path,
        if is_standard_input(path) {
            reader(&mut io::stdin())
        } else {
            crate::io::open(path).and_then(|mut file| reader(&mut file))
        },
    )
}

/// Refuses, before any work is done, outputs that cannot be written or would replace an input.
pub fn check_outputs<'a>(outputs: impl IntoIterator<Item = &'a PathBuf>, inputs: &[&PathBuf]) -> Outcome {
    let inputs: Vec<&Path> =
        inputs.iter().map(|path| if is_standard_input(path) { Path::new("/dev/stdin") } else { path }).collect();
    let mut taken = Vec::new();
    for path in outputs.into_iter().filter(|path| !is_standard_input(path)) {
        let output = about(path, OutputFile::new(path, &inputs))?;
        if taken.contains(&output) && !output.is_stream() {
            return about(path, Err("two outputs have this name; choose another for one"));
        }
        taken.push(output);
    }
    Ok(())
}

/// Writes to a file, or to standard output if there is none or it is `-`.
pub fn write(path: Option<&PathBuf>, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
    // A reader that has seen enough, such as `head`, is no error.
    let quietly = |result: io::Result<()>| {
        result.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
    };
    let Some(path) = path.filter(|path| !is_standard_input(path)) else {
        return Ok(quietly(buffered(io::stdout().lock(), content))?);
    };
    let output = about(path, OutputFile::new(path, &[]))?;
    let written = if output.is_standard_output() {
        // Writing to the same handle keeps the place in the file that the shell shares.
        buffered(io::stdout().lock(), content)
    } else if output.is_stream() {
        output.write(content)
    } else {
        let _held = HeldSignals::new();
        output.write(|out| content(&mut Interruptible(out)))
    };
    about(path, quietly(written))
}

pub fn write_text(path: Option<&PathBuf>, text: &str) -> Outcome {
    write(path, |out| out.write_all(text.as_bytes()))
}

/// Whether a signal to stop may end the program at once, and the last one that came while it might not.
static SIGNALS: LazyLock<(Arc<AtomicBool>, Arc<AtomicUsize>)> = LazyLock::new(|| {
    let (may_end, caught) = (Arc::new(AtomicBool::new(true)), Arc::default());
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
        // Without the handlers, the worst outcome is a temporary file.
        let _ = signal_hook::flag::register_conditional_default(signal, Arc::clone(&may_end));
        let _ = signal_hook::flag::register_usize(signal, Arc::clone(&caught), signal as usize);
    }
    (may_end, caught)
});

/// While it lives, Ctrl-C waits, so that a temporary file can be removed first.
struct HeldSignals;

impl HeldSignals {
    fn new() -> Self {
        SIGNALS.0.store(false, Ordering::SeqCst);
        Self
    }
}

impl Drop for HeldSignals {
    fn drop(&mut self) {
        SIGNALS.0.store(true, Ordering::SeqCst);
        if let signal @ 1.. = SIGNALS.1.load(Ordering::SeqCst) {
            let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
        }
    }
}

/// A file whose writing fails once a signal is waiting.
struct Interruptible<'a>(&'a mut dyn Write);

impl Write for Interruptible<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if SIGNALS.1.load(Ordering::SeqCst) == 0 {
            self.0.write(bytes)
        } else {
            Err(io::Error::other("stopped by a signal"))
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
