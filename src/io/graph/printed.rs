//! A result as plain text, for a terminal.

use std::fmt;

use super::listed::Listed;
use crate::io::ReadError;
use crate::io::summary::{Table, aligned, short, without_empty_columns};
use crate::layering::Layering;
use crate::result::{Discovery, Edge};

/// How the part on the variables starts.
const OF_TABLE: &str = "Noise variances: ";
const OF_SERIES: &str = "Lags: up to ";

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
        f.write_str(&aligned(&rows))
    }
}

/// A table of the edges, the strongest first, and then the noise model and the layers. Series have what was removed and
/// their own lags in place of those two. The diagnostics are left to the caller.
impl fmt::Display for Discovery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.edges().is_empty() {
            writeln!(f, "No edges.")?;
        } else {
            f.write_str(&aligned(&self.edge_rows()))?;
        }
        let Some(series) = self.series() else {
            return write!(f, "\n{OF_TABLE}{}, {}.\n\n{}", self.noise(), self.noise_reason(), self.layering);
        };
        writeln!(f, "\n{OF_SERIES}{}. Removed first: {}.\n", series.lags, series.removed)?;
        let mut rows = vec![vec!["series".to_owned(), "own lags".to_owned()]];
        for (name, lags) in series.variables.iter().zip(&series.own_lags) {
            rows.push(vec![name.clone(), format!("{lags:?}").replace(['[', ']', ','], "")]);
        }
        f.write_str(&aligned(&rows))
    }
}

impl Discovery {
    /// The edge table, under its header.
    fn edge_rows(&self) -> Table {
        let share = |share: Option<f64>| share.map_or_else(String::new, |share| format!("{share:.2}"));
        let row = |edge: &Edge| {
            vec![
                edge.from.clone(),
                edge.to.clone(),
                edge.lags_text(),
                edge.sign.to_string(),
                format!("{:.3}", edge.strength),
                share(Some(edge.support)),
                share(Some(edge.confidence)),
                edge.link().pick(["decided", "undecided", "undecided"]).to_owned(),
                edge.reason.to_string(),
                share(edge.frequency),
                share(edge.reverse_frequency),
                self.meaning(edge).unwrap_or_default(),
            ]
        };
        let header =
            "from to lags sign strength support confidence direction reason frequency reversed meaning".split(' ');
        without_empty_columns(
            [header.map(String::from).collect()].into_iter().chain(self.edges().iter().map(row)).collect(),
        )
    }
}

pub(super) fn read(text: &str) -> Option<Result<Listed, ReadError>> {
    let from_line = |start: &str| text.strip_prefix(start).or_else(|| Some(text.split_once(&format!("\n{start}"))?.1));
    let variables = match (from_line(OF_TABLE), from_line(OF_SERIES)) {
        (Some(rest), _) => cells_under(rest, "layer ", ["variable"]),
        (None, rest) => cells_under(rest?, "series ", ["series"]),
    };
    let mut listed = Listed { variables: variables?.into_iter().flatten().collect(), leans: true, ..Listed::default() };
    for [from, to, direction, reason] in
        cells_under(text, "from ", ["from", "to", "direction", "reason"]).unwrap_or_default()
    {
        listed.join_marked(&from, &to, Some(direction == "decided"), Some(reason == "confounded"));
    }
    Some(Ok(listed))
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
