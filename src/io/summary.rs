//! A result as plain text, for a terminal.

use std::fmt;

use crate::discover::Discovery;
use crate::layering::Layering;

/// A number to three significant digits.
pub(crate) fn short(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size if (1e-3..1e6).contains(&size) => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.2e}"),
    }
}

/// A name on one line, with nothing in it that a terminal would obey.
pub(super) fn printable(name: &str) -> String {
    name.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

pub(super) fn write_columns(f: &mut fmt::Formatter<'_>, rows: &[Vec<String>]) -> fmt::Result {
    let rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let width = |j: usize| rows.iter().filter_map(|row| row.get(j)).map(|cell| cell.chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    rows.iter().try_for_each(|row| {
        let padded =
            row.iter().zip(&widths).map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.chars().count())));
        writeln!(f, "{}", padded.collect::<Vec<_>>().join("  ").trim_end())
    })
}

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
        let shown = if self.edges().iter().any(|edge| edge.frequency.is_some()) { 8 } else { 6 };
        let rows = self.edges().iter().map(|edge| {
            let direction = edge.link().pick(["decided", "undecided", "undecided"]).to_owned();
            let (sign, reason) = (edge.sign.map(|sign| sign.to_string()), edge.reason.map(|reason| reason.to_string()));
            let [frequency, reversed] =
                [edge.frequency, edge.reverse_frequency].map(|share| format!("{:.2}", share.unwrap_or(0.0)));
            let strength = format!("{:.3}", edge.strength);
            [
                edge.from.clone(),
                edge.to.clone(),
                sign.unwrap_or_default(),
                strength,
                direction,
                reason.unwrap_or_default(),
                frequency,
                reversed,
            ]
        });
        let header =
            ["from", "to", "sign", "strength", "direction", "reason", "frequency", "reversed"].map(String::from);
        [header].into_iter().chain(rows).map(|row| row[..shown].to_vec()).collect()
    }
}
