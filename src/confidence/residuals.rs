//! Dependence that is left in the residuals.

use nalgebra::DMatrix;

use crate::data::Study;
use crate::numeric::parallel;
use crate::numeric::single::{cross_products, slices};
use crate::numeric::special::critical_value;
use crate::score::{Arrangement, Score, Workspace};

/// One table in this many gets a false alarm.
const ERROR_RATE: f64 = 0.001;
/// A weaker correlation is not worth a warning, however many rows make it certain.
const LEAST_CORRELATION: f64 = 0.1;
/// Each variable lists at most this many partners, since a wide table could fill memory with them.
const PAIRS_PER_VARIABLE: usize = 10;
/// The variables that meet all earlier ones as one task.
const TASK: usize = 48;

/// What the residuals of variables that no edge joins have in common.
#[derive(Default)]
pub(super) struct ResidualDependence {
    /// The pairs that clearly depend on each other, the clearest first.
    pub pairs: Vec<(usize, usize)>,
    /// By variable, the number of such pairs, and its mean squared z-score with the others, which is 1 if the graph fits.
    pub counts: Vec<usize>,
    pub mean_squares: Vec<f64>,
}

/// The squared z-score on the sample that one of this many tests must pass.
fn alarm_level(score: &dyn Score, child: usize, tests: usize) -> f64 {
    let (rows, evidence) = (score.design(child).sample().len() as f64, score.design(child).effective_rows());
    (critical_value(ERROR_RATE, tests as f64) * (rows / evidence).max(1.0)).max(LEAST_CORRELATION.powi(2) * rows)
}

/// Some columns with mean 0, and their squares.
struct Columns([Vec<Vec<f32>>; 2]);

impl Columns {
    fn new(columns: Vec<Vec<f32>>) -> Self {
        let squares = columns.iter().map(|column| column.iter().map(|value| value * value).collect()).collect();
        Self([columns, squares])
    }

    /// `Residuals::squared_z` of each column up to the end of `some`, with each of `some`.
    fn squared_z(&self, some: std::ops::Range<usize>) -> DMatrix<f64> {
        let [sums, squares] =
            self.0.each_ref().map(|all| cross_products(&slices(&all[..some.end]), &slices(&all[some.clone()])));
        sums.zip_map(&squares, |sum, squares| sum * sum / squares.max(f64::MIN_POSITIVE))
    }
}

impl ResidualDependence {
    pub fn new(&Workspace { score, allowed, .. }: &Workspace, study: &Study, graph: &Arrangement) -> Self {
        let (families, width) = (&graph.families, graph.families.len());
        // Only those on the same rows compare, and only many-valued variables have a spread of their own.
        let is_compared =
            |&v: &usize| !allowed.is_given(v) && !study.was_set(v) && score.residuals(&families[v]).len() == 1;
        let compared: Vec<usize> = (0..width).filter(is_compared).collect();
        let residuals = |v: usize| &score.residuals(&families[v])[0];
        let values = Columns::new(parallel::map(&compared, |&v| residuals(v).values.clone()));
        let has_spread = |v: usize| f32::from(score.design(v).ties(v).is_none());
        let sizes = Columns::new(parallel::map(&compared, |&v| {
            residuals(v).sizes().iter().map(|size| size * has_spread(v)).collect()
        }));

        let tasks = parallel::map(parallel::blocks(compared.len(), TASK), |some| {
            let (of_values, of_sizes) = (values.squared_z(some.clone()), sizes.squared_z(some.clone()));
            let (mut found, mut sums) = (Vec::new(), vec![0.0; some.end]);
            for (k, i) in some.enumerate() {
                let (a, mut own) = (compared[i], Vec::new());
                let level = alarm_level(score, a, width * width);
                for (j, &b) in compared[..i].iter().enumerate().filter(|&(_, &b)| !graph.are_adjacent(a, b)) {
                    (sums[i], sums[j]) = (sums[i] + of_values[(j, k)], sums[j] + of_values[(j, k)]);
                    if of_values[(j, k)].max(of_sizes[(j, k)]) > level {
                        // Children of one parent may share the spread that it gives them.
                        let are_siblings = families[a].parents().iter().any(|&parent| families[b].has(parent));
                        let squared_z = of_values[(j, k)].max(if are_siblings { 0.0 } else { of_sizes[(j, k)] });
                        own.push((squared_z / study.excess_inflation(a, b), b, a));
                    }
                }
                own.sort_by(|a, b| b.0.total_cmp(&a.0));
                found.extend(own.into_iter().filter(|pair| pair.0 > level).take(PAIRS_PER_VARIABLE));
            }
            (found, sums)
        });

        let (mut found, mut counts, mut mean_squares) = (Vec::new(), vec![0; width], vec![0.0; width]);
        for (pairs, sums) in tasks {
            found.extend(pairs);
            for (&v, sum) in compared.iter().zip(sums) {
                mean_squares[v] += sum / width as f64
                    * (score.design(v).effective_rows() / score.design(v).sample().len() as f64).min(1.0);
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found.iter().flat_map(|&(_, a, b)| [a, b]).for_each(|v| counts[v] += 1);
        Self { pairs: found.into_iter().map(|(_, a, b)| (a, b)).collect(), counts, mean_squares }
    }
}
