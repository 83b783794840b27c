//! The model frame: a table's variables, on some of its rows, as the algorithms see them.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use nalgebra::DMatrix;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

use super::column::{Kind, Levels, RARE, recode, tally};
use super::{DataTable, LeftOut, Names, observed};
use crate::error::{Error, Result};
use crate::numeric::parallel;
use crate::numeric::simd::{sum_by, vectorised};
use crate::numeric::stats::{Scale, range};

/// The columns of a [`DataTable`] that are variables, on some or all of its rows.
///
/// A *variable* is an index into an order that follows from the columns' content. Ties between
/// variables can therefore be broken by index, and the table's own column order, shifts and scales
/// change nothing. Unordered labels become *classes*, numbered from the commonest, so their names
/// change nothing either.
#[derive(Clone)]
pub(crate) struct Frame {
    table: DataTable,
    /// The variables' names, in the table's order.
    names: Names,
    variables: Arc<[Variable]>,
    /// The table's rows, unless they are all of them in order.
    rows: Option<Arc<[usize]>>,
    scales: Arc<[OnceLock<Scale>]>,
    /// A standard deviation midway between the least and the greatest. Variances are held as
    /// multiples of its square, which keeps them finite.
    unit: f64,
}

#[derive(Clone)]
struct Variable {
    in_table: usize,
    in_names: usize,
    /// Values for every row of the table, in place of its own.
    replaced: Option<Arc<[f64]>>,
    /// For unordered labels with more than two values, the class of each label.
    classes: Option<Arc<[f64]>>,
    /// For those, each label's share of the rows of its class.
    shares: Arc<[f64]>,
}

/// Standard deviations, and their ratios, are held within this factor of 1, so that squares stay finite.
const WIDEST: f64 = 1e150;

impl Frame {
    /// Fails if the rows are too few, or no column is a variable.
    pub fn new(table: DataTable) -> Result<Self> {
        super::Dataset::check_rows(table.nrows())?;
        let columns: Vec<usize> = (0..table.ncols()).filter(|&j| table.described(j).left_out.is_none()).collect();
        if columns.is_empty() {
            return Err(Error::NoVariables {
                reasons: table.summary().to_string().lines().skip(1).collect::<Vec<_>>().join(" "),
            });
        }
        let names = Names::new(table.names.pick(columns.iter().copied()))?;
        let keys = parallel::map(&columns, |&j| content_key(&table, j));
        let variable = |(in_names, &in_table)| Variable {
            in_table,
            in_names,
            replaced: None,
            classes: None,
            shares: Arc::default(),
        };
        let mut variables: Vec<Variable> = columns.iter().enumerate().map(variable).collect();
        variables.sort_by_key(|variable| (keys[variable.in_names], &names[variable.in_names]));

        let scales = variables.iter().map(|variable| table.described(variable.in_table).scale);
        let (least, greatest) = range(&scales.clone().map(|scale| scale.deviation).collect::<Vec<_>>());
        let unit = (least.clamp(1.0 / WIDEST, WIDEST) * greatest.clamp(1.0 / WIDEST, WIDEST)).sqrt();
        let scales = scales.map(OnceLock::from).collect();
        Ok(Self { table, names, variables: variables.into(), rows: None, scales, unit }.with_classes())
    }

    /// The variables of one regression, in this order. Each is given by its values, and whether
    /// those are classes. They are not checked, and may be few or constant.
    pub fn of_values<'a>(columns: impl IntoIterator<Item = (&'a [f64], bool)>) -> Self {
        let (columns, kinds): (Vec<&[f64]>, Vec<bool>) = columns.into_iter().unzip();
        let variable = |(j, has_classes): (usize, bool)| {
            let classes = has_classes.then(|| (0..=range(columns[j]).1 as usize).map(|class| class as f64).collect());
            Variable { in_table: j, in_names: j, replaced: None, classes, shares: Arc::default() }
        };
        let variables = kinds.into_iter().enumerate().map(variable).collect();
        let table = DataTable::unchecked(&columns);
        let scales = (0..columns.len()).map(|j| OnceLock::from(table.described(j).scale)).collect();
        Self { names: table.names.clone(), table, variables, rows: None, scales, unit: 1.0 }
    }

    /// Numbers the classes of each variable of labels by their counts, and pools the rare ones.
    fn with_classes(mut self) -> Self {
        let (mut variables, row_keys) = (self.variables.to_vec(), OnceLock::new());
        for variable in &mut variables {
            let (levels, values) =
                (&self.table.described(variable.in_table).levels, self.table.column_at(variable.in_table));
            if levels.kind != Kind::Labels || levels.labels.len() <= 2 {
                continue;
            }
            // Labels that are equally common are told apart by the rest of their rows.
            let counts = tally(values, levels.labels.len());
            let mut ties = vec![(0i128, usize::MAX); counts.len()];
            for (row, (value, &key)) in values.iter().zip(row_keys.get_or_init(|| self.row_keys())).enumerate() {
                if !value.is_nan() {
                    let (sum, first) = &mut ties[*value as usize];
                    (*sum, *first) = (*sum + i128::from(key), row.min(*first));
                }
            }
            let mut labels: Vec<usize> = (0..counts.len()).collect();
            labels.sort_by_key(|&label| (std::cmp::Reverse(counts[label]), ties[label]));
            let pool = counts.iter().filter(|&&count| count >= RARE).count().max(1);
            let mut classes = vec![0.0; counts.len()];
            for (rank, label) in labels.into_iter().enumerate() {
                classes[label] = rank.min(pool) as f64;
            }
            let mut values = values.to_vec();
            recode(&mut values, &classes);
            let sizes = tally(&values, pool + 1);
            variable.shares = counts
                .iter()
                .zip(&classes)
                .map(|(&count, &class)| count as f64 / sizes[class as usize].max(1) as f64)
                .collect();
            (variable.replaced, variable.classes) = (Some(values.into()), Some(classes.into()));
        }
        self.variables = variables.into();
        self
    }

    /// For each row, a number that depends on its content, and not on units, codes or names.
    fn row_keys(&self) -> Vec<i64> {
        let mut keys = vec![0.0; self.table.nrows()];
        for (v, variable) in self.variables.iter().enumerate() {
            let (described, values) =
                (self.table.described(variable.in_table), self.table.column_at(variable.in_table));
            // Roots of different numbers keep different rows from summing alike.
            let weight = (v as f64 + 1.5).sqrt();
            if described.levels.kind == Kind::Labels && described.levels.labels.len() > 2 {
                let counts = tally(values, described.levels.labels.len());
                for (key, value) in keys.iter_mut().zip(values).filter(|(_, value)| !value.is_nan()) {
                    *key += weight * counts[*value as usize] as f64 / values.len() as f64;
                }
            } else {
                for (key, &value) in keys.iter_mut().zip(values) {
                    *key += weight * described.scale.standardise(value).abs().max(0.0);
                }
            }
        }
        keys.into_iter().map(coarse).collect()
    }

    /// The same rows, in an order that follows from their content. Whatever then picks rows by
    /// their place picks the same ones under any order of the table.
    pub fn sorted_by_content(&self) -> Self {
        let keys = self.row_keys();
        let mut rows: Vec<(i64, usize)> =
            (0..self.height()).map(|i| self.table_row(i)).map(|row| (keys[row], row)).collect();
        rows.sort_unstable();
        let columns: Vec<&[f64]> = (0..self.width()).map(|v| self.whole_column(v)).collect();
        for tied in rows.chunk_by_mut(|a, b| a.0 == b.0).filter(|tied| tied.len() > 1) {
            tied.sort_by(|a, b| {
                let mut orders = columns.iter().map(|column| column[a.1].total_cmp(&column[b.1]));
                orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
            });
        }
        Self { rows: Some(rows.into_iter().map(|(_, row)| row).collect()), ..self.clone() }
    }

    /// The same variables on some of these rows. A column may be constant there.
    pub fn with_rows(&self, rows: &[usize]) -> Self {
        let rows = rows.iter().map(|&row| self.table_row(row)).collect();
        Self { rows: Some(rows), scales: self.unknown_scales(), ..self.clone() }
    }

    /// The same rows, with other values for some variables.
    pub fn with_values(&self, changes: impl IntoIterator<Item = (usize, Vec<f64>)>) -> Self {
        let mut variables = self.variables.to_vec();
        for (v, values) in changes {
            let mut whole = self.whole_column(v).to_vec();
            for (row, value) in values.into_iter().enumerate() {
                whole[self.table_row(row)] = value;
            }
            variables[v].replaced = Some(whole.into());
        }
        Self { variables: variables.into(), scales: self.unknown_scales(), ..self.clone() }
    }

    fn unknown_scales(&self) -> Arc<[OnceLock<Scale>]> {
        (0..self.width()).map(|_| OnceLock::new()).collect()
    }

    pub fn height(&self) -> usize {
        self.rows.as_ref().map_or(self.table.nrows(), |rows| rows.len())
    }

    pub fn width(&self) -> usize {
        self.variables.len()
    }

    pub fn table(&self) -> &DataTable {
        &self.table
    }

    /// The table's row for a row of the frame.
    pub fn table_row(&self, row: usize) -> usize {
        self.rows.as_ref().map_or(row, |rows| rows[row])
    }

    /// The variables' names, in the table's order.
    pub fn names(&self) -> &Names {
        &self.names
    }

    pub fn name(&self, variable: usize) -> &str {
        &self.names[self.column(variable)]
    }

    /// The variable of a name. Fails with the reason if its column is left out.
    pub fn variable(&self, name: &str) -> Result<usize> {
        if let Some(variable) = (0..self.width()).find(|&v| self.name(v) == name) {
            return Ok(variable);
        }
        let excluded = self.table.source.excluded.iter().any(|other| other == name).then_some(LeftOut::Excluded);
        let reason = self.table.names.index_of(name).and_then(|j| self.table.described(j).left_out).or(excluded);
        Err(reason.map_or_else(
            || Error::unknown(name),
            |reason| Error::NotAVariable { column: name.to_owned(), reason: reason.to_string() },
        ))
    }

    pub fn cycle(&self, variables: Vec<usize>) -> Error {
        Error::Cycle { path: variables.into_iter().map(|v| self.name(v).to_owned()).collect() }
    }

    /// A variable's kind and labels.
    pub fn levels(&self, variable: usize) -> &Levels {
        &self.table.described(self.variables[variable].in_table).levels
    }

    /// A variable's cells as the table has them: numbers or places among its labels, with NaN for a gap.
    pub fn recorded(&self, variable: usize) -> Vec<f64> {
        let cells = self.table.column_at(self.variables[variable].in_table);
        (0..self.height()).map(|row| cells[self.table_row(row)]).collect()
    }

    /// A variable's column in the table.
    pub fn table_column(&self, variable: usize) -> usize {
        self.variables[variable].in_table
    }

    /// The variable of one of the table's columns, unless that is left out.
    pub fn variable_at(&self, column: usize) -> Option<usize> {
        self.variables.iter().position(|variable| variable.in_table == column)
    }

    /// A variable's place in [`Frame::names`].
    pub fn column(&self, variable: usize) -> usize {
        self.variables[variable].in_names
    }

    /// The variable of each of [`Frame::names`].
    pub fn variables(&self) -> Vec<usize> {
        let mut variables = vec![0; self.width()];
        for variable in 0..self.width() {
            variables[self.column(variable)] = variable;
        }
        variables
    }

    /// For a variable of more than two unordered labels, the class of each of the table's labels.
    /// Two labels are as good as the numbers 0 and 1.
    pub fn classes(&self, variable: usize) -> Option<&[f64]> {
        self.variables[variable].classes.as_deref()
    }

    /// The frame's value for a cell: a label's class, and otherwise the cell itself.
    pub fn to_class(&self, variable: usize, cell: f64) -> f64 {
        self.classes(variable).filter(|_| !cell.is_nan()).map_or(cell, |classes| classes[cell as usize])
    }

    /// The share of its class that a cell stands for. Only a rare label has less than all.
    pub fn share_of_class(&self, variable: usize, cell: f64) -> f64 {
        self.variables[variable].shares.get(cell as usize).copied().unwrap_or(1.0)
    }

    /// The inverse of [`Frame::to_class`]. Of rare labels it draws one, or else takes the commonest.
    pub fn to_cells(&self, variable: usize, mut values: Vec<f64>, mut rng: Option<&mut ChaCha8Rng>) -> Vec<f64> {
        let Some(classes) = self.classes(variable) else { return values };
        let share = |label: &usize| self.share_of_class(variable, *label as f64);
        let mut members = vec![Vec::new(); classes.len()];
        classes.iter().enumerate().for_each(|(label, &class)| members[class as usize].push(label));
        members.iter_mut().for_each(|labels| labels.sort_by(|a, b| share(b).total_cmp(&share(a))));
        for value in values.iter_mut().filter(|value| !value.is_nan()) {
            let labels = &members[*value as usize];
            let drawn =
                rng.as_mut().filter(|_| labels.len() > 1).and_then(|rng| labels.choose_weighted(rng, share).ok());
            *value = *drawn.unwrap_or(&labels[0]) as f64;
        }
        values
    }

    /// Whether the table has gaps in a variable, filled since or not.
    pub fn has_gaps(&self, variable: usize) -> bool {
        self.table.described(self.variables[variable].in_table).missing > 0
    }

    pub fn has_any_gaps(&self) -> bool {
        (0..self.width()).any(|v| self.has_gaps(v))
    }

    /// Whether the table has a value in this cell.
    pub fn is_observed(&self, variable: usize, row: usize) -> bool {
        !self.table.column_at(self.variables[variable].in_table)[self.table_row(row)].is_nan()
    }

    /// The rows in which the table has all of these variables.
    pub fn rows_with(&self, variables: &[usize]) -> Vec<usize> {
        (0..self.height()).filter(|&row| variables.iter().all(|&v| self.is_observed(v, row))).collect()
    }

    /// A variable's cells in another table, whose column and labels are found by name. A gap is NaN, and so is
    /// a label that this frame lacks.
    pub fn cells_in(&self, variable: usize, table: &DataTable) -> Result<Vec<f64>> {
        let (name, own) = (self.name(variable), self.levels(variable));
        let j =
            table.names.index_of(name).ok_or_else(|| Error::MissingName { name: name.to_owned(), from: "the rows" })?;
        let (labels, mut cells) = (&table.described(j).levels.labels, table.column_at(j).to_vec());
        let place_of = |label: &str| own.place_of(label).map_or(f64::NAN, |place| place as f64);
        match (own.kind, labels.is_empty()) {
            (Kind::Number, true) => {}
            (Kind::Number, false) => {
                let (value, expected) = (format!("{name:?}"), "numbers, as it was in the model's table");
                return Err(Error::InvalidValue { what: "a column of labels", value, expected });
            }
            (_, true) => {
                cells.iter_mut().filter(|cell| !cell.is_nan()).for_each(|cell| *cell = place_of(&cell.to_string()))
            }
            (_, false) => recode(&mut cells, &labels.iter().map(|label| place_of(label)).collect::<Vec<_>>()),
        }
        Ok(cells)
    }

    /// A table with these cells for each variable.
    pub fn to_table(&self, mut cells: Vec<Vec<f64>>) -> Result<DataTable> {
        let column = |v: usize| super::Column { levels: self.levels(v).clone(), values: std::mem::take(&mut cells[v]) };
        DataTable::from_columns(self.names.iter().zip(self.variables().into_iter().map(column)))
    }

    fn whole_column(&self, variable: usize) -> &[f64] {
        let variable = &self.variables[variable];
        variable.replaced.as_deref().unwrap_or_else(|| self.table.column_at(variable.in_table))
    }

    /// A variable's values in its own units, or its classes.
    pub fn raw(&self, variable: usize) -> Cow<'_, [f64]> {
        let values = self.whole_column(variable);
        match &self.rows {
            Some(rows) => rows.iter().map(|&row| values[row]).collect(),
            None => values.into(),
        }
    }

    /// [`Frame::raw`] in some rows.
    pub fn raw_in(&self, variable: usize, rows: &[usize]) -> Vec<f64> {
        let values = self.whole_column(variable);
        rows.iter().map(|&row| values[self.table_row(row)]).collect()
    }

    /// A variable's mean and standard deviation.
    pub fn scale(&self, variable: usize) -> Scale {
        *self.scales[variable].get_or_init(|| Scale::of(&observed(&self.raw(variable))))
    }

    /// A variable's values in standard units.
    pub fn standardised(&self, variable: usize) -> Vec<f64> {
        self.scale(variable).standardise_all(&self.raw(variable))
    }

    /// Some variables in standard units, as a regressor takes them.
    pub fn matrix(&self, variables: &[usize]) -> DMatrix<f64> {
        let values = variables.iter().map(|&v| self.standardised(v)).collect::<Vec<_>>().concat();
        DMatrix::from_vec(self.height(), variables.len(), values)
    }

    /// A variable's variance, in the frame's unit.
    pub fn variance(&self, variable: usize) -> f64 {
        (self.scale(variable).deviation / self.unit).clamp(1.0 / WIDEST, WIDEST).powi(2)
    }

    /// A variance in the data's units, held within the range of `f64`.
    pub fn to_data_units(&self, variance: f64) -> f64 {
        (variance * self.unit * self.unit).clamp(f64::MIN, f64::MAX)
    }

    pub fn to_frame_units(&self, variance: f64) -> f64 {
        variance / self.unit / self.unit
    }
}

/// A number in steps coarse enough that the rounding which comes with a shift, a new unit or
/// another order of summing is not seen.
fn coarse(value: f64) -> i64 {
    (value * 100_003.0).round() as i64
}

/// A summary of a column that depends on neither its units, its codes nor the order of its rows.
fn content_key(table: &DataTable, j: usize) -> i64 {
    let (described, values) = (table.described(j), table.column_at(j));
    let present = (values.len() - described.missing) as f64;
    if described.levels.kind == Kind::Labels && described.levels.labels.len() > 2 {
        let counts = tally(values, described.levels.labels.len());
        return coarse(counts.iter().map(|&count| (count as f64 / present).sqrt()).sum());
    }
    let distances = vectorised(
        #[inline(always)]
        || sum_by(values, values, |x, _| described.scale.standardise(x).abs().max(0.0)),
    );
    coarse(distances / present)
}
