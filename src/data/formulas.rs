//! Columns that are computed from others: copies, weighted sums, products and ratios.

use nalgebra::DMatrix;

use super::{Diagnostic, Frame, observed};
use crate::numeric::dense::{column, cross_product};
use crate::numeric::parallel;
use crate::numeric::simd::{add_scaled, dot, vectorised};
use crate::numeric::stats::{Scale, mean_square, spread_rows};

/// A column with less than this share of its variance unexplained by others is taken to be their
/// sum. It leaves room for a file that rounds to four or five digits.
const EXACT: f64 = 1e-8;
/// The columns whose correlations with the earlier ones are held at once. All of them would take much memory.
const BLOCK: usize = 48;

/// A variable, and the weight of each of the others in its sum.
type Sum = (usize, Vec<(usize, f64)>);

/// The exact relations among these variables. A product is a sum of logarithms.
pub(super) fn exact_formulas(frame: &Frame, variables: &[usize]) -> Vec<Diagnostic> {
    // An exact relation holds in any rows, so a few find it, and all rows then confirm it.
    let enough = 100 + 2 * variables.len();
    let mut complete: Vec<usize> = (0..frame.height()).collect();
    let mut variables = variables.to_vec();
    variables.retain(|&v| {
        if frame.has_missing(v) {
            let rows: Vec<usize> = complete.iter().copied().filter(|&row| frame.is_observed(v, row)).collect();
            if rows.len() < enough.min(frame.height() / 2) {
                return false;
            }
            complete = rows;
        }
        true
    });
    variables.sort_by_key(|&v| frame.column(v));
    let few = frame.with_rows(&spread_rows(complete.len(), enough).iter().map(|&i| complete[i]).collect::<Vec<_>>());

    let mut found: Vec<Diagnostic> = Vec::new();
    for is_product in [false, true] {
        let values = |frame: &Frame, v: usize| -> Vec<f64> {
            let raw = frame.raw(v);
            // A zero has no logarithm, and counts as a missing value.
            if is_product {
                raw.iter().map(|&x| if x == 0.0 { f64::NAN } else { x.abs().ln() }).collect()
            } else {
                raw.into()
            }
        };
        let columns = variables.iter().map(|&v| (v, values(&few, v)));
        let (usable, columns): (Vec<usize>, Vec<Vec<f64>>) =
            columns.filter(|(_, x)| x.iter().all(|x| x.is_finite())).unzip();
        for (total, terms) in sums_among(&columns) {
            let (total, terms) =
                (usable[total], terms.iter().map(|&(j, weight)| (usable[j], weight)).collect::<Vec<_>>());
            let mut members: Vec<usize> =
                terms.iter().map(|&(v, _)| frame.column(v)).chain([frame.column(total)]).collect();
            members.sort_unstable();
            let columns = frame.names().pick(members);
            let is_known = |known: &Diagnostic| matches!(known, Diagnostic::RedundantColumns { columns: other, .. } if *other == columns);
            if let Some(constant) = constant_left(&(total, terms.clone()), |v| values(frame, v))
                && !found.iter().any(is_known)
            {
                let formula = Some(written(frame, &(total, terms), constant, is_product));
                found.push(Diagnostic::RedundantColumns { columns, formula });
            }
        }
    }
    found
}

/// Each column that is a weighted sum of earlier ones, plus a constant.
fn sums_among(columns: &[Vec<f64>]) -> Vec<Sum> {
    let (rows, width) = (columns.first().map_or(0, Vec::len), columns.len());
    let scales: Vec<Scale> = columns.iter().map(|column| Scale::of(column)).collect();
    let blocks = parallel::map(parallel::blocks(width, BLOCK), |some| {
        DMatrix::from_iterator(rows, some.len(), some.flat_map(|v| scales[v].standardise_all(&columns[v])))
    });

    let standard = |v: usize| column(&blocks[v / BLOCK], v % BLOCK);
    // Copies agree in any one row, which rules out nearly all pairs at once.
    let in_first_row: Vec<f64> = (0..width).map(|v| standard(v).first().map_or(0.0, |value| value.abs())).collect();
    let tolerance = (2.0 * EXACT * rows as f64).sqrt();

    // A Cholesky factor, row by row. Any n columns of n rows are dependent, so it stops growing well before that.
    let (mut independent, mut factor, mut sums) = (Vec::new(), Vec::<Vec<f64>>::new(), Vec::new());
    let (mut products, has_room) = (Vec::new(), |independent: &[usize]| 4 * independent.len() < 3 * rows);
    for v in 0..width {
        if v % BLOCK == 0 {
            let last = if has_room(&independent) { v } else { independent.last().copied().unwrap_or(0) };
            products = parallel::map(&blocks[..=last / BLOCK], |earlier| cross_product(earlier, &blocks[v / BLOCK]));
        }
        let correlation = |earlier: usize| match products.get(earlier / BLOCK) {
            Some(products) => products[(earlier % BLOCK, v % BLOCK)] / rows as f64,
            None => dot(standard(earlier), standard(v)) / rows as f64,
        };
        if correlation(v) < 0.5 {
            continue;
        }
        let mut row: Vec<f64> = independent.iter().map(|&u| correlation(u)).collect();
        let unexplained = vectorised(
            #[inline(always)]
            || {
                for (k, earlier) in factor.iter().enumerate() {
                    row[k] = (row[k] - dot(&earlier[..k], &row[..k])) / earlier[k];
                }
                1.0 - dot(&row, &row)
            },
        );
        let is_copy =
            |&u: &usize| (in_first_row[u] - in_first_row[v]).abs() < tolerance && 1.0 - correlation(u).powi(2) < EXACT;
        let terms: Vec<(usize, f64)> = if let Some(u) = (0..v).find(is_copy) {
            vec![(u, correlation(u))]
        } else if unexplained < EXACT {
            for (k, earlier) in factor.iter().enumerate().rev() {
                row[k] /= earlier[k];
                let weight = row[k];
                add_scaled(&mut row[..k], -weight, earlier);
            }
            independent.iter().copied().zip(row).filter(|(_, weight)| weight * weight > EXACT).collect()
        } else {
            if has_room(&independent) {
                row.push(unexplained.sqrt());
                factor.push(row);
                independent.push(v);
            }
            continue;
        };
        sums.push((
            v,
            terms.into_iter().map(|(u, weight)| (u, weight * (scales[v].deviation / scales[u].deviation))).collect(),
        ));
    }
    sums
}

/// The total less its terms, if that is the same in every row that has them all.
fn constant_left((total, terms): &Sum, values: impl Fn(usize) -> Vec<f64>) -> Option<f64> {
    let mut rest = values(*total);
    let deviation = Scale::of(&observed(&rest)).deviation;
    for &(v, weight) in terms {
        add_scaled(&mut rest, -weight, &values(v));
    }
    let rest = observed(&rest);
    let constant = Scale::of(&rest).mean;
    let left: Vec<f64> = rest.iter().map(|value| (value - constant) / deviation).collect();
    // Terms too small to be named were dropped, and each may leave up to `EXACT` behind.
    let holds = !left.is_empty() && mean_square(&left) < 100.0 * EXACT;
    holds.then_some(if constant.abs() < 100.0 * EXACT.sqrt() * deviation { 0.0 } else { constant })
}

/// The formula, such as `"c" = "a" + 2 × "b"` or `"bmi" = "weight" × "height"^-2`.
fn written(frame: &Frame, (total, terms): &Sum, constant: f64, is_product: bool) -> String {
    let rounded = |value: f64| format!("{value:.2e}").parse::<f64>().unwrap_or(value);
    let mut parts = Vec::new();
    if constant != 0.0 {
        parts.push(rounded(if is_product { constant.exp().min(f64::MAX) } else { constant }).to_string());
    }
    for &(v, weight) in terms {
        parts.push(match (rounded(weight), is_product) {
            (1.0, _) => format!("{:?}", frame.name(v)),
            (power, true) => format!("{:?}^{power}", frame.name(v)),
            (weight, false) => format!("{weight} × {:?}", frame.name(v)),
        });
    }
    format!("{:?} = {}", frame.name(*total), parts.join(if is_product { " × " } else { " + " }))
}
