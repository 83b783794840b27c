//! Bare lines such as `smoking -> blood pressure <- age`.

use super::listed::Listed;
use super::statements::{CIRCLES, EDGES};
use crate::io::ReadError;
use crate::io::error::excerpt;
use crate::io::lines::lines;

pub(super) fn read(text: &str) -> Option<Result<Listed, ReadError>> {
    let text = text.replace('→', "->").replace('←', "<-").replace('↔', "<->");
    let is_said = |(_, line): &(usize, &str)| !line.is_empty() && !line.starts_with('#') && !line.starts_with("//");
    let said: Vec<(usize, &str)> = (1..).zip(lines(&text).map(str::trim)).filter(is_said).collect();
    let has_mark =
        |line: &str| first_mark(line).is_some() || CIRCLES.iter().any(|mark| line.split(' ').any(|word| word == *mark));
    let with_marks = said.iter().filter(|(_, line)| has_mark(line)).count();
    (with_marks > 0 && (2 * with_marks >= said.len() || !text.contains([',', '\t']))).then(|| parse(&said))
}

fn parse(said: &[(usize, &str)]) -> Result<Listed, ReadError> {
    let mut listed = Listed::default();
    for (line, statement) in said.iter().flat_map(|&(line, text)| text.split(';').map(move |part| (line, part.trim())))
    {
        if let Some(mark) = statement.split_whitespace().find(|word| CIRCLES.contains(word)) {
            return Err(ReadError::circle(line, mark));
        }
        let (mut names, mut marks, mut rest) = (Vec::new(), Vec::new(), statement.trim_end_matches(','));
        while let Some((before, heads, after)) = first_mark(rest) {
            names.push(before.trim());
            marks.push(heads);
            rest = after;
        }
        names.push(rest.trim());
        let is_unclear =
            |name: &&str| name.is_empty() || (name.contains([',', '{', '}', '[']) && !name.starts_with('"'));
        if !statement.is_empty() && names.iter().any(is_unclear) {
            return Err(ReadError::Syntax {
                line,
                expected: "one variable at each end of an arrow",
                found: excerpt(statement),
            });
        }
        let names: Vec<&str> = names.iter().map(|name| name.trim_matches('"')).collect();
        listed.variables.extend(names.iter().filter(|name| !name.is_empty()).map(|&name| name.to_owned()));
        names.windows(2).zip(marks).for_each(|(ends, heads)| listed.join(ends[0], ends[1], heads));
    }
    Ok(listed)
}

/// The text before the first arrow, that arrow's ends that have a head, and the text after it.
fn first_mark(text: &str) -> Option<(&str, (bool, bool), &str)> {
    let at = |(place, _): (usize, char)| {
        EDGES.iter().find_map(|&(mark, heads)| Some((&text[..place], heads, text[place..].strip_prefix(mark)?)))
    };
    text.char_indices().find_map(at)
}
