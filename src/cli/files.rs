//! Opening the inputs, and writing each output whole or not at all.

use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use crate::io::ReadError;
use same_file::Handle;

use super::failure::{Outcome, about};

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

/// Where a path leads, through any links, whether or not the file is there yet. It stops at a name
/// for an open file, such as `/dev/fd/3`.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    // As many links as Linux follows.
    for _ in 0..40 {
        let Some((folder, name)) = path.parent().zip(path.file_name()) else { return Ok(path) };
        let (folder, name) = (folder.canonicalize()?, name.to_owned());
        match folder.join(&name).read_link() {
            Ok(target) if !folder.ends_with("fd") || !folder.starts_with("/proc") => path = folder.join(target),
            _ => return Ok(folder.join(name)),
        }
    }
    Err(io::Error::other("too many levels of links"))
}

/// Whether a resolved path is a device, a pipe or an open file, none of which can be replaced.
fn is_stream(path: &Path) -> bool {
    path.starts_with("/proc") || path.starts_with("/dev/fd") || (path.exists() && !path.is_file())
}

/// Refuses, before any work is done, outputs that cannot be written or would replace an input.
pub fn check_outputs<'a>(outputs: impl IntoIterator<Item = &'a PathBuf>, inputs: &[&PathBuf]) -> Outcome {
    let handle = |path: &Path| {
        if is_standard_input(path) {
            Handle::stdin().ok()
        } else {
            path.is_file().then(|| Handle::from_path(path).ok())?
        }
    };
    let mut taken = Vec::new();
    for output in outputs.into_iter().filter(|path| !is_standard_input(path)) {
        let ends_as_folder =
            output.as_os_str().to_string_lossy().trim_end_matches('.').ends_with(std::path::is_separator);
        let resolved = if ends_as_folder { output.clone() } else { about(output, resolve(output))? };
        let fault = if ends_as_folder || resolved.is_dir() {
            "this is a folder; name a file"
        } else if handle(output)
            .is_some_and(|output| inputs.iter().any(|input| handle(input).as_ref() == Some(&output)))
        {
            "this is an input; choose another name for the output"
        } else if resolved.metadata().is_ok_and(|old| old.is_file() && old.permissions().readonly()) {
            "this file is read-only; choose another name for the output"
        } else if taken.contains(&resolved) && !is_stream(&resolved) {
            "two outputs have this name; choose another for one"
        } else {
            taken.push(resolved);
            continue;
        };
        return about(output, Err(fault));
    }
    Ok(())
}

/// Writes to a file, or to standard output if there is none or it is `-`.
pub fn write(path: Option<&PathBuf>, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
    let through = |out: &mut dyn Write| {
        let mut out = BufWriter::new(out);
        content(&mut out).and_then(|()| out.flush())
    };
    // A reader that has seen enough, such as `head`, is no error.
    let quietly = |result: io::Result<()>| {
        result.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
    };
    let Some(path) = path.filter(|path| !is_standard_input(path)) else {
        return Ok(quietly(through(&mut io::stdout().lock()))?);
    };
    let resolved = about(path, resolve(path))?;
    let written = match resolved.file_name().and_then(|name| name.to_str()) {
        _ if !is_stream(&resolved) => replace(&resolved, through),
        // Writing to the same handle keeps the place in the file that the shell shares.
        Some("1") if resolved.parent().is_some_and(|folder| folder.ends_with("fd")) => {
            through(&mut io::stdout().lock())
        }
        _ => std::fs::File::options().append(true).open(&resolved).and_then(|mut file| through(&mut file)),
    };
    about(path, quietly(written))
}

/// Fills a new file beside `path`, and then renames it.
fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let _held = HeldSignals::new();
    let mut file =
        tempfile::Builder::new().make_in(path.parent().unwrap_or(path), |name| std::fs::File::create_new(name))?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    content(&mut Interruptible(file.as_file_mut()))?;
    file.as_file().sync_all()?;
    #[cfg(unix)]
    if path.metadata().is_ok_and(|old| std::os::unix::fs::MetadataExt::nlink(&old) > 1) {
        // A rename would part the file from its other names.
        return std::fs::copy(file.path(), path).map(drop);
    }
    file.persist(path).map(drop).map_err(|failure| failure.error)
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
struct Interruptible<'a>(&'a mut std::fs::File);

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
