//! The explanation of many rows, which may come in parts.

use std::ops::Range;

use super::batch::{Batch, DRAWS, UNSEEN};
use super::past::with_past;
use super::ranking::{Ranked, rank};
use super::tally::{Onset, Tally};
use super::{AnomalyScorer, Change, ExplainedRow, Explanation, MeanChange, shares};
use crate::data::{AsTable, DataTable, LeftOut, Timeline, Value};
use crate::error::{Result, check_value};
use crate::model::CausalModel;
use crate::numeric::parallel;
use crate::numeric::special::critical_value;
use crate::progress::{Stage, Watch};

/// The probability that a summary of ordinary rows finds any mechanism changed.
const CHANGE_RATE: f64 = 0.01;
/// One task scores at most this many rows, and holds at most this many values.
const BATCH: usize = 2048;
const BATCH_VALUES: usize = 1 << 21;
/// The tasks whose results are held at once.
const AT_ONCE: usize = 16;
/// The most surprising rows that [`Explainer::finish`] keeps.
const KEPT_ROWS: usize = 10_000;

/// Explains more rows than fit in memory, a part at a time. It comes from [`CausalModel::explainer`].
///
/// ```
/// use npvar::simulate::Simulation;
///
/// let model = npvar::discover(&Simulation::chain(3).sample(1000)?.data)?;
/// let mut explainer = model.explainer(None)?;
/// for seed in 0..3 {
///     assert_eq!(explainer.add(&model.sample(100, seed)?)?.len(), 100);
/// }
/// assert_eq!(explainer.finish()?.row_count, 300);
/// # Ok::<(), npvar::Error>(())
/// ```
pub struct Explainer<'a> {
    model: &'a CausalModel,
    scorer: AnomalyScorer,
    watch: Watch,
    /// The variable whose change is shared out, with the sum and the number of its values.
    target: Option<(usize, f64, usize)>,
    /// For that, each `stride`th row.
    sample: Vec<Vec<f64>>,
    stride: usize,
    /// By mechanism, and then by constant.
    tallies: Vec<Tally>,
    onsets: Vec<Onset>,
    kept: Vec<ExplainedRow>,
    row_count: usize,
    unusual_count: usize,
}

/// What one task makes of its rows.
struct Scored {
    rows: Vec<ExplainedRow>,
    tallies: Vec<Tally>,
    /// By row, and then as the tallies are.
    surprises: Vec<Vec<Option<f64>>>,
    /// By row, where there is a target: its cell, and all the values.
    values: Vec<(f64, Vec<f64>)>,
}

impl<'a> Explainer<'a> {
    pub(in crate::model) fn new(model: &'a CausalModel, scorer: AnomalyScorer, on: Option<&str>) -> Result<Self> {
        let schema = scorer.mechanisms.schema();
        let target = on.map(|name| schema.variable(name)).transpose()?;
        if let Some(v) = target {
            let (name, expected) =
                (format!("{:?}", schema.name(v)), "one with a mean: numbers, or categories that are two or ordered");
            check_value(schema.classes(v).is_none(), "the variable whose change is explained", name, expected)?;
        }
        let count = scorer.mechanisms.count_with_rivals() + scorer.calibration.constants.len();
        Ok(Self {
            model,
            watch: model.options.observer.watch(),
            scorer,
            target: target.map(|v| (v, 0.0, 0)),
            sample: Vec::new(),
            stride: 1,
            tallies: vec![Tally::default(); count],
            onsets: vec![Onset::default(); count],
            kept: Vec::new(),
            row_count: 0,
            unusual_count: 0,
        })
    }

    /// Scores the next rows, which are numbered on from the earlier ones. In series, a row's past is looked for in its
    /// own part alone. Fails as [`CausalModel::explain`] does.
    pub fn add(&mut self, rows: &impl AsTable) -> Result<Vec<ExplainedRow>> {
        let (table, numbers) = self.in_time(rows.as_table()?)?;
        let width = self.scorer.mechanisms.schema().width();
        let cells: Vec<Vec<f64>> = (0..width).map(|v| self.cells_in(v, &table)).collect::<Result<_>>()?;
        let draws = if cells.iter().flatten().any(|cell| cell.is_nan()) { DRAWS } else { 1 };
        let size = (BATCH_VALUES / (draws * self.tallies.len())).clamp(1, BATCH);
        self.watch.begin(Stage::Scoring, table.nrows())?;

        let (mut explained, before) = (Vec::with_capacity(table.nrows()), self.row_count);
        for some in parallel::blocks(table.nrows(), size).collect::<Vec<_>>().chunks(AT_ONCE) {
            for scored in parallel::try_map(some, |rows| self.score(&table, &cells, rows.clone()))? {
                self.tallies.iter_mut().zip(&scored.tallies).for_each(|(tally, part)| tally.merge(part));
                scored.values.into_iter().enumerate().for_each(|(i, own)| self.keep_values(self.row_count + i, own));
                for (row, surprises) in scored.rows.into_iter().zip(scored.surprises) {
                    let row = ExplainedRow { row: before + numbers[explained.len()] + 1, ..row };
                    for (onset, surprise) in self.onsets.iter_mut().zip(surprises) {
                        surprise.into_iter().for_each(|surprise| onset.add(row.row, surprise));
                    }
                    self.row_count += 1;
                    self.unusual_count += usize::from(!row.ordinary);
                    explained.push(row);
                }
            }
        }
        explained.sort_by_key(|row| row.row);
        self.keep_most_surprising(&explained);
        Ok(explained)
    }

    /// The rows as they are scored, and the place of each in the table. Series are put in time order, beside their past.
    fn in_time(&self, table: DataTable) -> Result<(DataTable, Vec<usize>)> {
        let (options, mut order) = (&self.model.options, Vec::from_iter(0..table.nrows()));
        if options.lags == 0 {
            return Ok((table, order));
        }
        // A few rows may not show which column is the time.
        let times = self.model.left_out(LeftOut::Time);
        let time = options.time.as_deref().or(times.first().filter(|_| times.len() == 1).map(|time| time.0));
        let timeline = Timeline::new(&table, options.group.as_deref(), time)?;
        order.sort_by_key(|&row| (timeline.steps[row], timeline.runs[row]));
        let mut columns: Vec<(&str, usize)> = table.names().iter().map(|name| (&name[..], 0)).collect();
        columns.extend(self.scorer.calibration.pasts.iter().map(|past| (self.scorer.name(past.series), past.lag)));
        Ok((with_past(&table, &timeline, &order, &columns)?, order))
    }

    fn cells_in(&self, v: usize, table: &DataTable) -> Result<Vec<f64>> {
        let schema = self.scorer.mechanisms.schema();
        let mut cells = schema.cells_in(v, table)?;
        for (cell, own) in cells.iter_mut().zip(table.column(schema.name(v)).unwrap_or_default()) {
            if cell.is_nan() && !own.is_nan() {
                *cell = UNSEEN;
            }
        }
        Ok(cells)
    }

    fn score(&self, table: &DataTable, cells: &[Vec<f64>], rows: Range<usize>) -> Result<Scored> {
        self.watch.advance(rows.len())?;
        let (scorer, width, mechanisms) = (&self.scorer, cells.len(), self.scorer.mechanisms.count_with_rivals());
        let columns: Vec<Option<usize>> =
            (0..scorer.column_count()).map(|c| table.names.index_of(scorer.name(c))).collect();
        let cells: Vec<&[f64]> = cells.iter().map(|cells| &cells[rows.clone()]).collect();
        let batch = Batch::new(scorer, &cells)?;
        let tallies = vec![Tally::default(); self.tallies.len()];
        let mut scored = Scored { rows: Vec::new(), tallies, surprises: Vec::new(), values: Vec::new() };
        for (i, row) in rows.enumerate() {
            let as_written = |c: usize| {
                Value::from(columns[c].map(|j| Value::of_cell(table.column_at(j)[row], &table.described(j).levels)))
            };
            let mut findings: Vec<_> = (0..mechanisms).map(|number| batch.finding(number, i)).collect();
            findings.extend(scorer.of_constants(as_written));
            for (number, (tally, finding)) in scored.tallies.iter_mut().zip(&findings).enumerate() {
                let Some(finding) = *finding else { continue };
                tally.add(finding);
                if let Some(Some(baseline)) = scorer.calibration.baselines.get(number)
                    && let Some(law) = batch.law(number)
                {
                    let cell = batch.cell(law.mechanism.child, i);
                    baseline.read(law, batch.draws(i), cell, finding.surprise, |k, reading| tally.read(k, reading));
                } else {
                    tally.changes += usize::from(finding.surprise > 0.0);
                }
            }
            scored.surprises.push(findings.iter().map(|own| own.map(|own| own.surprise)).collect());
            findings.drain(width..mechanisms);
            let (explained, first) = batch.explain(i, &findings, as_written)?;
            first.into_iter().for_each(|column| scored.tallies[self.tally_of(column, column)].first_in += 1);
            scored.rows.push(explained);
            scored.values.extend(self.target.map(|(v, ..)| (batch.cell(v, i), batch.values_in(i))));
        }
        Ok(scored)
    }

    /// The place among the tallies of a column, which has this mechanism unless it is a constant.
    fn tally_of(&self, column: usize, mechanism: usize) -> usize {
        let width = self.scorer.mechanisms.schema().width();
        if column < width { mechanism } else { self.scorer.mechanisms.count_with_rivals() + column - width }
    }

    fn keep_values(&mut self, row: usize, (cell, values): (f64, Vec<f64>)) {
        if let Some((_, sum, count)) = self.target.as_mut().filter(|_| !cell.is_nan()) {
            (*sum, *count) = (*sum + cell, *count + 1);
        }
        if row.is_multiple_of(self.stride) {
            self.sample.push(values);
        }
        if self.sample.len() == 2 * shares::ROWS {
            self.sample = std::mem::take(&mut self.sample).into_iter().step_by(2).collect();
            self.stride *= 2;
        }
    }

    fn keep_most_surprising(&mut self, rows: &[ExplainedRow]) {
        let mut all: Vec<&ExplainedRow> = self.kept.iter().chain(rows).collect();
        if all.len() > KEPT_ROWS {
            all.select_nth_unstable_by(KEPT_ROWS, |a, b| b.surprise().total_cmp(&a.surprise()).then(a.row.cmp(&b.row)));
            all.truncate(KEPT_ROWS);
            all.sort_by_key(|row| row.row);
        }
        self.kept = all.into_iter().cloned().collect();
    }

    /// The rows as a set. Of more than 10,000, its [`Explanation::rows`] has only the most surprising.
    pub fn finish(self) -> Result<Explanation> {
        let (scorer, calibration) = (&self.scorer, &self.scorer.calibration);
        let finding = |number: usize| {
            let tally = &self.tallies[number];
            let surprise = match calibration.baselines.get(number) {
                Some(baseline) => baseline.as_ref()?.test(&tally.signals, tally.rows),
                // That a constant's other values all fall among the new rows, if any row were as likely to have one.
                None => tally.changes as f64 * (calibration.rows as f64 / tally.rows.max(1) as f64).ln_1p(),
            };
            Some(tally.finding(surprise))
        };
        let findings: Vec<_> =
            (0..scorer.column_count()).map(|column| finding(self.tally_of(column, column))).collect();
        let ranked = rank(scorer, (calibration.judged() as f64 / CHANGE_RATE).ln(), &findings, finding);
        let (mean_change, shares) = self.mean_change(&ranked)?.unzip();
        let shares = shares.flatten();

        let change = |own: &Ranked| {
            let (number, verdict) = (self.tally_of(own.column, own.verdict.shown), own.verdict);
            Change {
                name: scorer.name(own.column).to_owned(),
                changed: verdict.is_sure(),
                candidate: verdict.is_candidate,
                p_value: (-own.finding.surprise).exp(),
                first_in: self.tallies[self.tally_of(own.column, own.column)].first_in,
                surprise: self.tallies[number].mean_surprise(),
                since: self.onsets[number].row().filter(|_| verdict.is_blamed()),
                share: shares.as_ref().map(|shares| shares.get(own.column).copied().unwrap_or(0.0)),
            }
        };
        let drifts = |v: &usize| calibration.baselines[*v].as_ref().is_some_and(|baseline| baseline.drifts);
        Ok(Explanation {
            mechanisms: ranked.iter().map(change).collect(),
            mean_change,
            row_count: self.row_count,
            unusual_count: self.unusual_count,
            calibration_rows: calibration.rows,
            drifting: scorer
                .mechanisms
                .schema()
                .variables()
                .into_iter()
                .filter(drifts)
                .map(|v| scorer.name(v).to_owned())
                .collect(),
            diagnostics: self.model.diagnostics().to_vec(),
            rows: self.kept,
        })
    }

    /// How the target's mean has moved, with each variable's share if it clearly has.
    fn mean_change(&self, ranked: &[Ranked]) -> Result<Option<(MeanChange, Option<Vec<f64>>)>> {
        let Some((target, sum, count)) = self.target.filter(|target| target.2 > 0) else { return Ok(None) };
        let (scorer, level) = (&self.scorer, &self.scorer.calibration.levels[target]);
        let after = (sum / count as f64).clamp(f64::MIN, f64::MAX);
        let share_of_variance =
            (level.rows / level.independent_rows / count as f64).min(1.0) + 1.0 / level.independent_rows;
        let is_clear = level.scale.standardise(after).powi(2) > critical_value(0.05, 1.0) * share_of_variance;
        let change = MeanChange { name: scorer.name(target).to_owned(), before: level.scale.mean, after };
        if !is_clear {
            return Ok(Some((change, None)));
        }
        let width = scorer.mechanisms.schema().width();
        let mut mechanisms: Vec<_> = (0..width).map(|v| scorer.mechanisms.of(v)).collect();
        for own in ranked.iter().filter(|own| own.column < width) {
            mechanisms[own.column] = scorer.mechanisms.numbered(own.verdict.mechanism);
        }
        let parts = shares::contributions(scorer, &mechanisms, &self.sample, target, &self.watch)?.unwrap_or_default();
        let total: f64 = parts.iter().sum();
        // The mechanisms must at least agree with the rows on which way it moved.
        let agrees = total.is_finite() && total * (after - change.before) > 0.0;
        Ok(Some((change, agrees.then(|| parts.iter().map(|part| part / total + 0.0).collect()))))
    }
}

impl std::fmt::Debug for Explainer<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Explainer").field("row_count", &self.row_count).finish_non_exhaustive()
    }
}
