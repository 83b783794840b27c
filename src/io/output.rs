//! Writing a file whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

/// As many links as Linux follows.
const MOST_LINKS: usize = 40;

/// A file to be written whole or not at all, and never over an input.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("graph.txt");
/// npvar::io::OutputFile::new(&path, &[])?.write(|out| out.write_all(b"a -> b"))?;
/// assert!(npvar::io::OutputFile::new(&path, &[&path]).is_err());
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OutputFile {
    /// Where any links lead.
    path: PathBuf,
}

impl OutputFile {
    /// Nothing is written yet. Fails if the path is a folder, a read-only file, or one of the `inputs` under any name.
    pub fn new(path: impl AsRef<Path>, inputs: &[&Path]) -> io::Result<Self> {
        let path = path.as_ref();
        let ends_as_folder = path.to_string_lossy().trim_end_matches('.').ends_with(std::path::is_separator);
        if ends_as_folder || path.is_dir() {
            return Err(io::Error::new(ErrorKind::IsADirectory, "this is a folder; name a file"));
        }
        let own = handle(path);
        if own.is_some() && inputs.iter().any(|input| handle(input) == own) {
            let message = "this is an input; choose another name for the output";
            return Err(io::Error::new(ErrorKind::InvalidInput, message));
        }
        if path.metadata().is_ok_and(|old| old.is_file() && old.permissions().readonly()) {
            let message = "this file is read-only; choose another name for the output";
            return Err(io::Error::new(ErrorKind::PermissionDenied, message));
        }
        Ok(Self { path: resolve(path)? })
    }

    /// Whether it is a device, a pipe or an open file, none of which can be replaced.
    pub(crate) fn is_stream(&self) -> bool {
        let path = &self.path;
        path.starts_with("/proc") || path.starts_with("/dev/fd") || (path.exists() && !path.is_file())
    }

    #[cfg(feature = "cli")]
    pub(crate) fn is_standard_output(&self) -> bool {
        self.is_stream() && self.path.ends_with("fd/1")
    }

    /// Fills a new file beside the old one, and then renames it, so that a failure leaves the old one as it was.
    /// A device or a pipe is written to as it is.
    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let path = &self.path;
        if self.is_stream() {
            return buffered(File::options().append(true).open(path)?, content);
        }
        let file = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), |name| File::create_new(name))?;
        if let Ok(old) = path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        buffered(file.as_file(), content)?;
        file.as_file().sync_all()?;
        #[cfg(unix)]
        if path.metadata().is_ok_and(|old| std::os::unix::fs::MetadataExt::nlink(&old) > 1) {
            // A rename would part the file from its other names.
            return std::fs::copy(file.path(), path).map(drop);
        }
        file.persist(path).map(drop).map_err(|failure| failure.error)
    }
}

pub(crate) fn buffered(out: impl Write, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    content(&mut out)?;
    out.flush()
}

/// What tells a file from all others. Opening a pipe could wait for ever, so only a plain file has one.
fn handle(path: &Path) -> Option<Handle> {
    if path.is_file() { Handle::from_path(path).ok() } else { None }
}

/// Where a path leads, through any links, whether or not the file is there yet. It stops at a name
/// for an open file, such as `/dev/fd/3`.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let Some((folder, name)) = path.parent().zip(path.file_name()) else { return Ok(path) };
        let (folder, name) = (folder.canonicalize()?, name.to_owned());
        match folder.join(&name).read_link() {
            Ok(target) if !folder.ends_with("fd") || !folder.starts_with("/proc") => path = folder.join(target),
            _ => return Ok(folder.join(name)),
        }
    }
    Err(io::Error::other("too many levels of links"))
}
