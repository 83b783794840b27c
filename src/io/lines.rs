//! Lines, with any of the three kinds of end.

pub(super) fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// The line ends in `bytes`, of any of the three kinds.
pub(super) fn count_lines(bytes: &[u8]) -> usize {
    // Counting in bytes, a short stretch at a time, lets the compiler use SIMD.
    let count = |end: u8| {
        bytes.chunks(255).map(|part| usize::from(part.iter().map(|&b| u8::from(b == end)).sum::<u8>())).sum::<usize>()
    };
    count(b'\n').max(count(b'\r'))
}

/// Each line, with its end.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(if text.contains('\n') { '\n' } else { '\r' })
}
