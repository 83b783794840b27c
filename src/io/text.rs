//! From bytes to text.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::ReadError;
use super::lines::count_lines;
use crate::error::{Error, Setting};

/// The longest line: 100 bytes for each column that a table may have.
pub(super) const MOST_LINE_BYTES: usize = 1 << 20;
/// The largest knowledge file or edge list.
const MOST_FILE_BYTES: usize = 64 << 20;

const SAVE_AS_CSV: &str = "save the table as CSV";
const UNPACK: &str = "unpack it first";
/// The first bytes of files that people mistake for tables.
const SIGNATURES: [(&[u8], &str, &str); 8] = [
    (b"PK\x03\x04", "a spreadsheet workbook or a zip archive", SAVE_AS_CSV),
    (b"\xD0\xCF\x11\xE0", "an old or locked spreadsheet workbook", "save the table as .xlsx or CSV"),
    (b"\x1F\x8B", "a gzip archive", UNPACK),
    (b"\x28\xB5\x2F\xFD", "a zstd archive", UNPACK),
    (b"PAR1\x15", "a Parquet file", SAVE_AS_CSV),
    (b"%PDF-", "a PDF document", SAVE_AS_CSV),
    (b"\x89PNG", "a binary file (a PNG image)", SAVE_AS_CSV),
    (b"\x93NUMPY", "a binary file (a NumPy array)", SAVE_AS_CSV),
];

/// A text encoding, parsed from a label such as `windows-1252` or `utf-16le`.
///
/// The default is UTF-8. A byte-order mark in the file overrides it, whichever it is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(try_from = "String"))]
pub struct Encoding(Option<&'static encoding_rs::Encoding>);

impl std::str::FromStr for Encoding {
    type Err = Error;

    fn from_str(label: &str) -> Result<Self, Error> {
        let Some(encoding) = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()) else {
            let expected = "a label such as utf-8, windows-1252 or utf-16le";
            return Err(Error::InvalidOption { option: Setting::Encoding, value: label.to_owned(), expected });
        };
        // UTF-8 passes through undecoded, so that bad bytes are refused and not replaced.
        Ok(Self(Some(encoding).filter(|&encoding| encoding != encoding_rs::UTF_8)))
    }
}

impl TryFrom<String> for Encoding {
    type Error = Error;

    fn try_from(label: String) -> Result<Self, Error> {
        label.parse()
    }
}

/// Opens a file for one of the readers. Fails if it cannot be opened, or is a folder.
pub fn open(path: impl AsRef<Path>) -> Result<File, ReadError> {
    if path.as_ref().is_dir() {
        return Err(ReadError::NotText { what: "a folder", advice: "name a file in it" });
    }
    Ok(File::open(path)?)
}

/// The source as UTF-8 bytes that have yet to be checked by [`as_text`].
pub(crate) fn decode(mut source: impl Read, encoding: Encoding) -> Result<impl Read, ReadError> {
    let mut start = Vec::new();
    source.by_ref().take(8).read_to_end(&mut start)?;
    if let Some(&(_, what, advice)) = SIGNATURES.iter().find(|(signature, ..)| start.starts_with(signature)) {
        return Err(ReadError::NotText { what, advice });
    }
    let mut builder = DecodeReaderBytesBuilder::new();
    // The decoder's own override does not hold for a UTF-8 mark when UTF-8 passes through.
    let declared = encoding.0.filter(|_| encoding_rs::Encoding::for_bom(&start).is_none());
    builder.encoding(declared).utf8_passthru(true).strip_bom(true);
    Ok(builder.build(std::io::Cursor::new(start).chain(source)))
}

/// Reads until `buffer` holds `size` bytes, and says whether the source ended first.
pub(super) fn fill(buffer: &mut Vec<u8>, source: impl Read, size: usize) -> Result<bool, ReadError> {
    source.take(size.saturating_sub(buffer.len()) as u64).read_to_end(buffer)?;
    Ok(buffer.len() < size)
}

pub(super) fn refuse_binary(bytes: &[u8]) -> Result<(), ReadError> {
    if bytes.contains(&0) {
        return Err(ReadError::Binary);
    }
    Ok(())
}

pub(super) fn as_text(bytes: &[u8]) -> Result<&str, ReadError> {
    str::from_utf8(bytes).map_err(|error| ReadError::Encoding { line: 1 + count_lines(&bytes[..error.valid_up_to()]) })
}

/// The whole of a small file.
pub(super) fn read_all(source: impl Read, encoding: Encoding) -> Result<String, ReadError> {
    let mut bytes = Vec::new();
    if !fill(&mut bytes, decode(source, encoding)?, MOST_FILE_BYTES + 1)? {
        return Err(Error::TooLarge { what: "bytes", limit: MOST_FILE_BYTES }.into());
    }
    refuse_binary(&bytes)?;
    Ok(as_text(&bytes)?.to_owned())
}
