//! Gradient boosting of small trees (Friedman, 2002), on binned columns.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::link::Link;
use super::parallel;
use super::stats::{picked, sorted, spread_rows};

/// Up to four columns act together in a tree.
const DEPTH: usize = 4;
const LEAVES: usize = 1 << DEPTH;
/// The share of its best step that a tree takes.
const RATE: f64 = 0.2;
/// A leaf is shrunk as if it had this many more rows with no error.
const PRIOR_ROWS: f64 = 4.0;
/// With more columns than this, each tree sees a random half of them, in coarser bins: the root of the rows, up to 64.
const FEW_COLUMNS: usize = 8;
/// Trees are added this many at a time, until `PATIENCE` such batches have not lowered the held-out loss
/// by the share `PROGRESS`.
const BATCH: usize = 5;
const PATIENCE: usize = 2;
const PROGRESS: f64 = 0.002;
const MOST_BATCHES: usize = 60;
/// The rows from which cuts are chosen.
const SAMPLE_ROWS: usize = 20_000;

/// Where a column is cut into bins.
#[derive(Debug, Clone)]
pub struct Cuts {
    cuts: Vec<f64>,
    are_labels: bool,
}

/// Each row's bin.
#[derive(Debug, Clone)]
pub struct Binned {
    bins: Vec<u8>,
    count: usize,
    are_labels: bool,
}

impl Cuts {
    /// Cuts between neighbouring values, at even shares of the rows. The column is one of this many.
    pub fn new(values: &[f64], are_labels: bool, columns: usize) -> Self {
        let most = if columns > FEW_COLUMNS && !are_labels { values.len().isqrt().clamp(2, 64) } else { 255 };
        let values = sorted(picked(values, &spread_rows(values.len(), SAMPLE_ROWS)));
        let is_few = values.chunk_by(|a, b| a == b).count() <= most;
        let (mut cuts, mut last_share) = (Vec::new(), 0);
        for i in (1..values.len()).filter(|&i| values[i - 1] < values[i]) {
            let share = i * most / values.len();
            if is_few || share > last_share {
                cuts.push(values[i - 1].midpoint(values[i]));
                last_share = share;
            }
        }
        Self { cuts, are_labels }
    }

    pub fn apply(&self, values: &[f64]) -> Binned {
        let bins = values.iter().map(|&value| self.cuts.partition_point(|&cut| cut < value) as u8).collect();
        Binned { bins, count: self.cuts.len() + 1, are_labels: self.are_labels }
    }
}

/// A row goes right if its bin in the column lies from `low` to `high`.
#[derive(Debug, Clone, Copy)]
struct TreeSplit {
    column: usize,
    low: u8,
    high: u8,
}

impl TreeSplit {
    const NONE: Self = Self { column: 0, low: 1, high: 0 };
}

/// The root is node 1, and the children of node k are 2k and 2k + 1.
#[derive(Debug, Clone)]
pub struct Tree {
    splits: [TreeSplit; LEAVES],
    leaves: [f64; LEAVES],
}

/// The sums of the rows' gradients, and of their curvatures.
type Sums = [f32; 2];

impl Tree {
    /// Adds the tree's value in each of the rows to its score.
    pub fn add_to(&self, scores: &mut [f64], columns: &[&Binned], rows: &[usize]) {
        let (bins, mut nodes) = (self.splits.map(|split| &columns[split.column].bins[..]), vec![1; rows.len()]);
        for _ in 0..DEPTH {
            self.descend(&mut nodes, |node, i| bins[node][rows[i]]);
        }
        scores.iter_mut().zip(nodes).for_each(|(score, node)| *score += self.leaves[usize::from(node) % LEAVES]);
    }

    /// Moves each row down a level. `bin` gives its bin in the column that a node splits.
    fn descend(&self, nodes: &mut [u8], bin: impl Fn(usize, usize) -> u8) {
        for (i, node) in nodes.iter_mut().enumerate() {
            let place = usize::from(*node) % LEAVES;
            let (split, bin) = (self.splits[place], bin(place, i));
            *node = 2 * *node + u8::from((split.low <= bin) & (bin <= split.high));
        }
    }

    /// Grows a level at a time, on the `tried` columns. `prior` is the curvature that is added to each leaf.
    fn grow(columns: &[&Binned], tried: &[usize], rows: &[usize], terms: &[Sums], prior: f32) -> Self {
        let mut tree = Self { splits: [TreeSplit::NONE; LEAVES], leaves: [0.0; LEAVES] };
        let (mut nodes, mut histogram, mut bins) = (vec![1u8; rows.len()], Vec::new(), vec![Vec::new(); columns.len()]);
        tried.iter().for_each(|&j| bins[j] = rows.iter().map(|&row| columns[j].bins[row]).collect::<Vec<u8>>());
        for first in (0..DEPTH).map(|level| 1 << level) {
            let mut gains = [0.0; LEAVES];
            for &j in tried {
                let Binned { count, are_labels, .. } = columns[j];
                histogram.clear();
                histogram.resize(first * count, [0.0; 2]);
                for ((&bin, &node), term) in bins[j].iter().zip(&nodes).zip(terms) {
                    let sums: &mut Sums = &mut histogram[(usize::from(node) - first) * count + usize::from(bin)];
                    *sums = plus(*sums, *term);
                }
                for (node, sums) in (first..).zip(histogram.chunks(*count)) {
                    let (gain, bin) = best_bin(sums, *are_labels, prior);
                    if gain > gains[node] {
                        gains[node] = gain;
                        tree.splits[node] = TreeSplit { column: j, low: if *are_labels { bin } else { 0 }, high: bin };
                    }
                }
            }
            let of_nodes = tree.splits.map(|split| &bins[split.column][..]);
            tree.descend(&mut nodes, |node, i| of_nodes[node][i]);
        }
        let mut sums = [[0.0; 2]; LEAVES];
        for (leaf, term) in nodes.into_iter().map(|node| usize::from(node) - LEAVES).zip(terms) {
            sums[leaf] = plus(sums[leaf], *term);
        }
        tree.leaves = sums.map(|[gradient, curvature]| RATE * f64::from(gradient / (curvature + prior)));
        tree
    }
}

fn plus(a: Sums, b: Sums) -> Sums {
    [a[0] + b[0], a[1] + b[1]]
}

/// The bin that is best set apart, with all below it unless they are labels, and how far that lowers the loss.
fn best_bin(histogram: &[Sums], are_labels: bool, prior: f32) -> (f32, u8) {
    let total = histogram.iter().copied().fold([0.0; 2], plus);
    let fall = |[gradient, curvature]: Sums| gradient * gradient / (curvature + prior);
    let (mut best, mut apart) = ((fall(total), 0), [0.0; 2]);
    for (bin, &sums) in histogram.iter().enumerate().filter(|(_, sums)| sums[1] > 0.0) {
        apart = if are_labels { sums } else { plus(apart, sums) };
        let both = fall(apart) + fall([total[0] - apart[0], total[1] - apart[1]]);
        if both > best.0 {
            best = (both, bin as u8);
        }
    }
    (best.0 - fall(total), best.1)
}

/// What is to be predicted, in every row.
pub struct Problem<'a> {
    pub columns: &'a [&'a Binned],
    pub target: &'a [f64],
    pub weights: &'a [f64],
    pub link: Link,
}

/// The trees of one fold.
pub struct Booster {
    /// The rows that are fitted, and then those that are held out.
    rows: Vec<usize>,
    fitted: usize,
    scores: Vec<f64>,
    rng: ChaCha8Rng,
    trees: Vec<Tree>,
}

impl Booster {
    /// `start` gives the scores of some rows before any tree.
    pub fn new(fitted: &[usize], held_out: &[usize], seed: u64, start: impl Fn(&[usize]) -> Vec<f64>) -> Self {
        let rows = [fitted, held_out].concat();
        Self {
            scores: start(&rows),
            rows,
            fitted: fitted.len(),
            rng: ChaCha8Rng::seed_from_u64(seed),
            trees: Vec::new(),
        }
    }

    /// Grows a tree on a random half of the rows. The first column is always tried.
    fn add_tree(&mut self, Problem { columns, target, weights, link }: &Problem) {
        let (mut rows, mut terms, mut coins) = (Vec::new(), Vec::<Sums>::new(), 0u64);
        for (i, (&row, &score)) in self.rows[..self.fitted].iter().zip(&self.scores).enumerate() {
            coins = if i % 64 == 0 { self.rng.random() } else { coins >> 1 };
            if coins & 1 == 1 {
                let mean = link.mean(score);
                rows.push(row);
                terms.push([target[row] - mean, link.variance(mean)].map(|term| (weights[row] * term) as f32));
            }
        }
        let tried: Vec<usize> =
            (0..columns.len()).filter(|&j| j == 0 || columns.len() <= FEW_COLUMNS || self.rng.random()).collect();
        let prior = PRIOR_ROWS * link.variance(link.mean(0.0));
        let tree = Tree::grow(columns, &tried, &rows, &terms, prior as f32);
        tree.add_to(&mut self.scores, columns, &self.rows);
        self.trees.push(tree);
    }

    fn held_out_loss(&self, Problem { target, weights, link, .. }: &Problem) -> f64 {
        let held_out = self.rows.iter().zip(&self.scores).skip(self.fitted);
        held_out.map(|(&row, &score)| weights[row] * link.loss(target[row], score)).sum()
    }
}

/// Each fold's trees. All folds get the number that does best on the rows held out, which may be none.
/// `go_on` is asked between batches.
pub fn boost<E>(
    problem: &Problem,
    mut folds: Vec<Booster>,
    go_on: impl Fn() -> Result<(), E>,
) -> Result<Vec<Vec<Tree>>, E> {
    let (mut least, mut best) = (folds.iter().map(|fold| fold.held_out_loss(problem)).sum::<f64>(), 0);
    let (mut mark, mut last_progress) = (least, 0);
    for batches in 1..=MOST_BATCHES {
        if batches > last_progress + PATIENCE || problem.columns.is_empty() {
            break;
        }
        go_on()?;
        let losses = parallel::map(&mut folds, |fold| {
            (0..BATCH).for_each(|_| fold.add_tree(problem));
            fold.held_out_loss(problem)
        });
        let loss: f64 = losses.iter().sum();
        if loss < least {
            (least, best) = (loss, batches);
        }
        if loss < mark - PROGRESS * mark.abs() {
            (mark, last_progress) = (loss, batches);
        }
    }
    Ok(folds.into_iter().map(|fold| fold.trees[..best * BATCH].to_vec()).collect())
}
