//! A result as plain text, for a terminal.

use std::fmt;

use super::listed::Listed;
use crate::io::ReadError;
use crate::io::summary::{short, write_columns};
use crate::model::{Discovery, Layering};

/// A table of the layers.
impl fmt::Display for Layering {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = if self.layers().iter().any(|layer| layer.eta.is_some()) { 5 } else { 3 };
        let mut rows =
            vec![["layer", "variable", "residual variance", "eta", "gap"].map(String::from)[..shown].to_vec()];
        for (number, layer) in self.layers().iter().enumerate() {
            for (place, (name, &variance)) in layer.variables.iter().zip(&layer.residual_variances).enumerate() {
                let once = |text: Option<String>| text.filter(|_| place == 0).unwrap_or_default();
                let (eta, gap) = (once(layer.eta.map(short)), once(layer.gap.map(short)));
                rows.push(
                    [once(Some((number + 1).to_string())), name.clone(), short(variance), eta, gap][..shown].to_vec(),
                );
            }
        }
        write_columns(f, &rows)
    }
}

/// The noise model, and tables of the layers and the edges. The diagnostics are left to the caller.
impl fmt::Display for Discovery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Noise variances: {}, {}.\n\n{}", self.noise(), self.noise_reason(), self.layering)?;
        if self.edges().is_empty() {
            return writeln!(f, "No edges.");
        }
        write_columns(f, &self.edge_rows())
    }
}

impl Discovery {
    /// The edge table, under its header.
    fn edge_rows(&self) -> Vec<Vec<String>> {
        let shown = if self.edges().iter().any(|edge| edge.frequency.is_some()) { 9 } else { 7 };
        let rows = self.edges().iter().map(|edge| {
            let direction = edge.link().pick(["decided", "undecided", "undecided"]).to_owned();
            let (sign, reason) = (edge.sign.to_string(), edge.reason.to_string());
            let [frequency, reversed] =
                [edge.frequency, edge.reverse_frequency].map(|share| format!("{:.2}", share.unwrap_or(0.0)));
            let strength = format!("{:.3}", edge.strength);
            [
                edge.from.clone(),
                edge.to.clone(),
                sign,
                strength,
                format!("{:.2}", edge.confidence),
                direction,
                reason,
                frequency,
                reversed,
            ]
        });
        let header = ["from", "to", "sign", "strength", "confidence", "direction", "reason", "frequency", "reversed"]
            .map(String::from);
        [header].into_iter().chain(rows).map(|row| row[..shown].to_vec()).collect()
    }
}

pub(super) fn read(text: &str) -> Option<Result<Listed, ReadError>> {
    let mut listed = Listed { leans: true, ..Listed::default() };
    listed.variables = cells_under(text, "layer ", ["variable"])?.into_iter().flatten().collect();
    for [from, to, direction, reason] in
        cells_under(text, "from ", ["from", "to", "direction", "reason"]).unwrap_or_default()
    {
        listed.join_marked(&from, &to, Some(direction == "decided"), Some(reason == "confounded"));
    }
    text.starts_with("Noise variances: ").then_some(Ok(listed))
}

/// Some columns of the table whose header starts so. Each cell stands under its heading, two spaces before the next.
fn cells_under<const N: usize>(text: &str, start: &str, headings: [&str; N]) -> Option<Vec<[String; N]>> {
    let mut lines = text.lines().skip_while(|line| !line.starts_with(start));
    let header = lines.next()?;
    let starts = (0..header.len()).filter(|&at| {
        at == 0 || (header.is_char_boundary(at) && header[..at].ends_with("  ") && !header[at..].starts_with(' '))
    });
    let starts: Vec<usize> = starts.chain([usize::MAX]).collect();
    let spans: Vec<&[usize]> = headings
        .iter()
        .map(|heading| starts.windows(2).find(|span| header[span[0]..].starts_with(heading)))
        .collect::<Option<_>>()?;
    let cell =
        |line: &str, span: &[usize]| line.chars().take(span[1]).skip(span[0]).collect::<String>().trim_end().to_owned();
    Some(lines.take_while(|line| !line.is_empty()).map(|line| std::array::from_fn(|k| cell(line, spans[k]))).collect())
}
