//! The model frame: a table's variables, on some of its rows, as the algorithms see them.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use nalgebra::DMatrix;

use super::column::{Kind, Levels, RARE, recode, tally};
use super::schema::{Field, Schema};
use super::{DataTable, Names, observed};
use crate::error::{Error, Result};
use crate::numeric::parallel;
use crate::numeric::simd::{sum_by, vectorised};
use crate::numeric::stats::{Scale, range};

/// The columns of a [`DataTable`] that are variables, on some or all of its rows.
///
/// A *variable* is an index into an order that follows from the columns' content. Ties between
/// variables can therefore be broken by index, and the table's own column order, shifts and scales
/// change nothing. Unordered categories become *classes*, numbered from the commonest, so their names
/// change nothing either.
#[derive(Clone)]
pub(crate) struct Frame {
    table: DataTable,
    schema: Arc<Schema>,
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
    /// Values for every row of the table, in place of its own.
    replaced: Option<Arc<[f64]>>,
}

impl std::ops::Deref for Frame {
    type Target = Schema;

    fn deref(&self) -> &Schema {
        &self.schema
    }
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
        let mut by_content: Vec<usize> = (0..columns.len()).collect();
        by_content.sort_by_key(|&place| (keys[place], &names[place]));
        let variables: Vec<Variable> =
            by_content.iter().map(|&place| Variable { in_table: columns[place], replaced: None }).collect();
        let field = |&place: &usize| Field::new(place, table.described(columns[place]).levels.clone());
        let schema = Arc::new(Schema::new(names, by_content.iter().map(field).collect(), &table));

        let scales = variables.iter().map(|variable| table.described(variable.in_table).scale);
        let (least, greatest) = range(&scales.clone().map(|scale| scale.deviation).collect::<Vec<_>>());
        let unit = (least.clamp(1.0 / WIDEST, WIDEST) * greatest.clamp(1.0 / WIDEST, WIDEST)).sqrt();
        let scales = scales.map(OnceLock::from).collect();
        Ok(Self { table, schema, variables: variables.into(), rows: None, scales, unit }.with_classes())
    }

    /// The variables of one regression, in this order. Each is given by its values, and whether
    /// those are classes. They are not checked, and may be few or constant.
    pub fn of_values<'a>(columns: impl IntoIterator<Item = (&'a [f64], bool)>) -> Self {
        let (columns, kinds): (Vec<&[f64]>, Vec<bool>) = columns.into_iter().unzip();
        let field = |(j, has_classes): (usize, bool)| {
            let classes = has_classes.then(|| (0..=range(columns[j]).1 as usize).map(|class| class as f64).collect());
            Field { classes, ..Field::new(j, Levels::NUMBER) }
        };
        let table = DataTable::unchecked(&columns);
        let schema = Schema::new(table.names.clone(), kinds.into_iter().enumerate().map(field).collect(), &table);
        let variables = (0..columns.len()).map(|in_table| Variable { in_table, replaced: None }).collect();
        let scales = (0..columns.len()).map(|j| OnceLock::from(table.described(j).scale)).collect();
        Self { schema: Arc::new(schema), table, variables, rows: None, scales, unit: 1.0 }
    }

    /// Numbers the classes of each variable of categories by their counts, and pools the rare ones.
    fn with_classes(mut self) -> Self {
        let (mut variables, row_keys) = (self.variables.to_vec(), OnceLock::new());
        for (v, variable) in variables.iter_mut().enumerate() {
            let (levels, values) =
                (&self.table.described(variable.in_table).levels, self.table.column_at(variable.in_table));
            if levels.kind != Kind::Labels || levels.labels.len() <= 2 {
                continue;
            }
            // Categories that are equally common are told apart by the rest of their rows.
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
            let field = &mut Arc::make_mut(&mut self.schema).fields[v];
            field.shares = counts
                .iter()
                .zip(&classes)
                .map(|(&count, &class)| count as f64 / sizes[class as usize].max(1) as f64)
                .collect();
            field.classes = Some(classes);
            variable.replaced = Some(values.into());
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

    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    pub fn table(&self) -> &DataTable {
        &self.table
    }

    /// The table's row for a row of the frame.
    pub fn table_row(&self, row: usize) -> usize {
        self.rows.as_ref().map_or(row, |rows| rows[row])
    }

    /// A variable's cells as the table has them: numbers or places among its categories, with NaN for a missing value.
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

    /// Whether the table has missing values in a variable, imputed since or not.
    pub fn has_missing(&self, variable: usize) -> bool {
        self.table.described(self.variables[variable].in_table).missing > 0
    }

    pub fn has_any_missing(&self) -> bool {
        (0..self.width()).any(|v| self.has_missing(v))
    }

    /// Whether the table has a value in this cell.
    pub fn is_observed(&self, variable: usize, row: usize) -> bool {
        !self.table.column_at(self.variables[variable].in_table)[self.table_row(row)].is_nan()
    }

    /// The rows in which the table has all of these variables.
    pub fn rows_with(&self, variables: &[usize]) -> Vec<usize> {
        (0..self.height()).filter(|&row| variables.iter().all(|&v| self.is_observed(v, row))).collect()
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
