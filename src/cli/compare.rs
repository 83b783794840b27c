//! `npvar compare`.

use std::collections::BTreeSet;

use crate::data::LeftOut;
use crate::io::TableReader;
use crate::metrics;

use super::arguments::{CompareArgs, ScoreFormat};
use super::failure::{Outcome, about};
use super::terminal::say;
use super::{files, inputs};

pub fn compare(options: &CompareArgs) -> Outcome {
    let found = inputs::graph(&options.found, options.encoding)?.without_latent();
    let truth = inputs::graph(&options.truth, options.encoding)?.without_latent();
    let reader = TableReader::new().encoding(options.encoding.unwrap_or_default());
    let names: BTreeSet<String> = match &options.table {
        Some(path) => {
            let mut columns = files::read(path, |source| reader.read_table(source))?.summary().columns;
            let is_named = |name: &String| found.names().contains(name) || truth.names().contains(name);
            columns.retain(|column| column.left_out != Some(LeftOut::Identifier) || is_named(&column.name));
            columns.into_iter().map(|column| column.name).collect()
        }
        None => found.names().iter().chain(truth.names()).cloned().collect(),
    };
    for (path, graph, other) in [(&options.found, &found, &truth), (&options.truth, &truth, &found)] {
        let joined: BTreeSet<&str> = graph.edges().flat_map(|(from, to, _)| [from, to]).collect();
        let alone: Vec<_> =
            graph.names().iter().filter(|name| joined.contains(&name[..]) && !other.names().contains(name)).collect();
        if let ([first, rest @ ..], None) = (&alone[..], &options.table) {
            let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            say(
                "note",
                format_args!("only {} names {first:?}{more}; check that both lists spell names alike", path.display()),
            );
        }
    }
    let (found, truth) = (about(&options.found, found.over(&names))?, about(&options.truth, truth.over(&names))?);
    let agreement = metrics::agreement(&found, &truth)?;
    let counts = agreement.edges;
    let share = |share: f64| format!("{share:.3}");
    let mut scores = vec![
        ("shd", counts.shd().to_string()),
        ("correct", counts.correct.to_string()),
        ("reversed", counts.reversed.to_string()),
        ("missing", counts.missing.to_string()),
        ("extra", counts.extra.to_string()),
        ("precision", share(counts.precision())),
        ("recall", share(counts.recall())),
        ("sid", agreement.sid.map_or_else(|| "NA".to_owned(), |sid| sid.to_string())),
    ];
    if options.details || matches!(options.format, ScoreFormat::Table) {
        scores.extend([
            ("adjacency_precision", share(agreement.adjacency_precision)),
            ("adjacency_recall", share(agreement.adjacency_recall)),
            ("arrow_precision", share(agreement.arrow_precision)),
            ("arrow_recall", share(agreement.arrow_recall)),
        ]);
    }
    files::write(None, |out| match options.format {
        ScoreFormat::Table => scores.iter().try_for_each(|(name, value)| writeln!(out, "{name:10} {value}")),
        ScoreFormat::Csv => {
            let (names, values): (Vec<_>, Vec<_>) = scores.into_iter().unzip();
            writeln!(out, "{}\n{}", names.join(","), values.join(","))
        }
    })
}
