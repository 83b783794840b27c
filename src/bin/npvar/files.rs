//! Opening the inputs, and writing each output whole or not at all.

use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use npvar::io::ReadError;
use same_file::Handle;

use crate::Outcome;

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// Puts a file's name in front of its error.
pub fn about<T>(path: &Path, result: Result<T, impl std::fmt::Display>) -> Outcome<T> {
    let name = if is_standard_input(path) { "standard input".into() } else { path.display().to_string() };
    result.map_err(|error| format!("{name}: {error}").into())
}

/// Runs a reader on a file, or on standard input for `-`.
pub fn read<T>(path: &Path, reader: impl FnOnce(&mut dyn Read) -> Result<T, ReadError>) -> Outcome<T> {
    about(
        path,
        if is_standard_input(path) {
            reader(&mut io::stdin())
        } else {
            npvar::io::open(path).and_then(|mut file| reader(&mut file))
        },
    )
}

/// Where a path leads, through any links, whether or not the file is there yet.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let path = std::path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(error)?;
        Ok(folder.canonicalize()?.join(name))
    })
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
        let resolved = about(output, resolve(output))?;
        let fault = if resolved.is_dir() {
            "this is a folder; name a file"
        } else if handle(output)
            .is_some_and(|output| inputs.iter().any(|input| handle(input).as_ref() == Some(&output)))
        {
            "this is an input; choose another name for the output"
        } else if taken.contains(&resolved) {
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
    match path.filter(|path| !is_standard_input(path)) {
        // A reader that has seen enough, such as `head`, is no error.
        None => Ok(through(&mut io::stdout().lock())
            .or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })?),
        // A device or a pipe cannot be replaced.
        Some(path) if path.exists() && !path.is_file() => {
            about(path, std::fs::File::create(path).and_then(|mut file| through(&mut file)))
        }
        Some(path) => about(path, replace(path, through)),
    }
}

/// Fills a new file beside `path`, and then renames it.
fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let path = resolve(path)?;
    let mut file =
        tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |name| std::fs::File::create_new(name))?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    content(file.as_file_mut())?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
