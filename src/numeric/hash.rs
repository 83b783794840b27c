//! A hash that is the same in every release and on every machine, so that it can be stored. It is not cryptographic.

/// 2⁶⁴ over the golden ratio, made odd (Knuth's multiplicative hashing).
const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

pub fn of_words(words: impl IntoIterator<Item = u64>) -> u64 {
    let mut hash = MULTIPLIER;
    for word in words {
        hash = (hash ^ word).wrapping_mul(MULTIPLIER);
        hash ^= hash >> 32;
    }
    hash
}

pub fn of_text(text: &str) -> u64 {
    of_words(text.bytes().map(u64::from))
}

/// All NaNs are alike, and so are the two zeros.
pub fn of_numbers(values: &[f64]) -> u64 {
    of_words(values.iter().map(|value| if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() }))
}
