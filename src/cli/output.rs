//! The format that a file's name promises, and arguments as a shell takes them.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::ArgMatches;

use super::failure::{Outcome, about};
use crate::report::Format;

/// The format that was asked for, or else that of the file's name, which must be among those `offered`.
pub fn named(path: Option<&PathBuf>, asked: Option<Format>, offered: &[Format]) -> Outcome<Format> {
    match path {
        Some(path) => about(path, Format::for_path(path, asked, offered)),
        None => Ok(asked.unwrap_or(offered[0])),
    }
}

/// The command with these arguments, quoted for a POSIX shell. Each file has only its name, since a report is passed on.
pub fn command_line(words: &[OsString], matches: &ArgMatches) -> String {
    let options = matches.subcommand().map_or(matches, |(_, options)| options);
    let mut paths: Vec<&PathBuf> =
        options.ids().filter_map(|id| options.try_get_one(id.as_str()).ok().flatten()).collect();
    paths.sort_by_key(|path| Reverse(path.as_os_str().len()));
    let mut line = "npvar".to_owned();
    for word in words.iter().map(|word| word.to_string_lossy()) {
        // A path may follow its option in one word, as in `--graph=drawn/first.txt`.
        let without_folder = |path: &&PathBuf| {
            Some(word.strip_suffix(&*path.to_string_lossy())?.to_owned() + &path.file_name()?.to_string_lossy())
        };
        line += " ";
        line += &for_shell(&paths.iter().find_map(without_folder).unwrap_or_else(|| word.to_string()));
    }
    line
}

/// Names as one argument, which is a line of CSV.
pub fn name_list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let in_csv = |name: &str| {
        if name.contains([',', '"']) { format!("\"{}\"", name.replace('"', "\"\"")) } else { name.to_owned() }
    };
    for_shell(&names.map(in_csv).collect::<Vec<_>>().join(","))
}

fn for_shell(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./,=".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', "'\\''")) }
}
