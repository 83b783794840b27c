//! Names as they are drawn.

use std::collections::HashMap;

/// A longer name is cut short, and shown whole on hover.
const MOST_CHARACTERS: usize = 24;

/// A text with nothing in it that XML cannot hold, or that would break a line.
pub(super) fn drawable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') { ' ' } else { c }).collect()
}

/// The names on one line each, cut short if need be, and still distinct. A name that starts like
/// another keeps the stretch in which they part.
pub(super) fn short_names(names: &[String], most: Option<usize>) -> Vec<String> {
    let most = most.unwrap_or(MOST_CHARACTERS);
    let all: Vec<Vec<char>> = names.iter().map(|name| drawable(name).chars().collect()).collect();
    let shorten = |(j, name): (usize, &Vec<char>)| {
        if name.len() <= most {
            return name.iter().collect::<String>();
        }
        let shared = |other: &Vec<char>| name.iter().zip(other).take_while(|(a, b)| a == b).count();
        let parts_at =
            all.iter().enumerate().filter(|&(k, _)| k != j).map(|(_, other)| shared(other)).max().unwrap_or(0);
        let (head, text) = (most / 3, |part: &[char]| part.iter().collect::<String>());
        if parts_at + 3 < most {
            return text(&name[..most - 1]) + "…";
        }
        let room = most - head - 2;
        let start = parts_at.saturating_sub(room / 3).min(name.len() - room);
        format!(
            "{}…{}{}",
            text(&name[..head]),
            text(&name[start..start + room]),
            if start + room < name.len() { "…" } else { "" }
        )
    };
    let mut seen: HashMap<String, usize> = HashMap::new();
    let number = |label: String| {
        let count = *seen.entry(label.trim().to_owned()).and_modify(|count| *count += 1).or_insert(1);
        if count > 1 { format!("{label} ({count})") } else { label }
    };
    all.iter().enumerate().map(shorten).map(number).collect()
}

/// A generous guess at a text's width in a font of 13 pixels, since the viewer picks the font.
pub(super) fn text_width(text: &str) -> f64 {
    let width = |c: char| match c {
        '\u{1100}'.. => 13.0,
        'm' | 'w' | 'M' | 'W' => 12.0,
        'i' | 'l' | 'j' | 't' | 'f' | 'r' | ' ' | '.' => 5.0,
        _ if c.is_uppercase() => 9.6,
        _ => 7.9,
    };
    text.chars().map(width).sum()
}
