//! Why the command stopped, in its own words.

use std::path::Path;

use super::terminal::FLAGS;
use crate::error::{Error, Spell};
use crate::io::ReadError;

pub struct Failure(pub String);

pub type Outcome<T = ()> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error.spelled(FLAGS))
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        Self(error.spelled(FLAGS))
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        Self(message.to_owned())
    }
}

/// Puts a file's name in front of its error.
pub fn about<T>(path: &Path, result: Result<T, impl Into<Failure>>) -> Outcome<T> {
    let name = if path == Path::new("-") { "standard input".into() } else { path.display().to_string() };
    result.map_err(|error| Failure(format!("{name}: {}", error.into().0)))
}
