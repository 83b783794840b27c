//! Gradient boosting of small trees (Friedman, 2002), on binned columns.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::link::Link;
use super::parallel;
use super::simd::vectorised;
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

impl Binned {
    pub fn picked(&self, rows: &[usize]) -> Self {
        Self { bins: rows.iter().map(|&row| self.bins[row]).collect(), ..*self }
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

/// A row that a tree is grown on.
#[derive(Clone, Copy)]
struct Drawn {
    row: u32,
    node: u8,
    term: Sums,
}

impl Tree {
    /// Adds the tree's value in each row to its score.
    pub fn add_to(&self, scores: &mut [f64], columns: &[Binned]) {
        let mut nodes = vec![1; scores.len()];
        (0..DEPTH).for_each(|level| self.descend(&mut nodes, columns, level));
        self.add_leaves(scores, &nodes);
    }

    fn add_leaves(&self, scores: &mut [f64], nodes: &[u8]) {
        scores.iter_mut().zip(nodes).for_each(|(score, &node)| *score += self.leaves[usize::from(node) % LEAVES]);
    }

    /// Moves each row down from this level. Each node passes over all the rows, since that takes many at a time.
    fn descend(&self, nodes: &mut [u8], columns: &[Binned], level: usize) {
        vectorised(
            #[inline(always)]
            || {
                for parent in 1u8 << level..2 << level {
                    let TreeSplit { column, low, high } = self.splits[usize::from(parent)];
                    for (node, &bin) in nodes.iter_mut().zip(&columns[column].bins) {
                        let child = 2 * parent + u8::from((low <= bin) & (bin <= high));
                        *node += u8::from(*node == parent) * (child - parent);
                    }
                }
            },
        );
    }

    /// Grows a level at a time, on the `tried` columns, and gives every row's leaf too. `prior` is the curvature that
    /// is added to each leaf. Only the lighter of two siblings is summed from its rows: the other is what its parent has left.
    fn grow(columns: &[Binned], tried: &[usize], drawn: &[Drawn], prior: f32) -> (Self, Vec<u8>) {
        let mut tree = Self { splits: [TreeSplit::NONE; LEAVES], leaves: [0.0; LEAVES] };
        let mut histograms: Vec<Vec<Sums>> = tried.iter().map(|&j| vec![[0.0; 2]; LEAVES * columns[j].count]).collect();
        let (mut nodes, mut summed) = (vec![1u8; columns[0].bins.len()], drawn.to_vec());
        let (mut totals, mut is_summed) = ([[0.0; 2]; 2 * LEAVES], [false; LEAVES]);
        is_summed[1] = true;
        for level in 0..DEPTH {
            let mut count = 0;
            for own in drawn {
                let node = nodes[own.row as usize];
                summed[count] = Drawn { node, ..*own };
                count += usize::from(is_summed[usize::from(node) % LEAVES]);
            }
            let mut gains = [f32::NEG_INFINITY; LEAVES];
            for (&j, histogram) in tried.iter().zip(&mut histograms) {
                let Binned { bins, count: width, are_labels } = &columns[j];
                for own in &summed[..count] {
                    let sums = &mut histogram[usize::from(own.node) * width + usize::from(bins[own.row as usize])];
                    *sums = plus(*sums, own.term);
                }
                for node in 1 << level..2 << level {
                    let (before, rest) = histogram.split_at_mut(node * width);
                    let (own, after) = rest.split_at_mut(*width);
                    if !is_summed[node] {
                        let sibling = if node % 2 == 0 { &*after } else { &before[(node - 1) * width..] };
                        for ((sums, parent), sibling) in own.iter_mut().zip(&before[node / 2 * width..]).zip(sibling) {
                            *sums = minus(*parent, *sibling);
                        }
                    }
                    let best = best_cut(own, *are_labels, prior);
                    if best.gain > gains[node] {
                        gains[node] = best.gain;
                        tree.splits[node] = TreeSplit { column: j, low: best.low, high: best.high };
                        totals[2 * node..][..2].copy_from_slice(&best.children);
                    }
                }
            }
            for left in (2 << level..4 << level).step_by(2).filter(|&left| left < LEAVES) {
                is_summed[left + usize::from(totals[left + 1][1] < totals[left][1])] = true;
            }
            tree.descend(&mut nodes, columns, level);
        }
        for (leaf, [gradient, curvature]) in tree.leaves.iter_mut().zip(&totals[LEAVES..]) {
            *leaf = RATE * f64::from(gradient / (curvature.max(0.0) + prior));
        }
        (tree, nodes)
    }
}

fn plus(a: Sums, b: Sums) -> Sums {
    [a[0] + b[0], a[1] + b[1]]
}

fn minus(a: Sums, b: Sums) -> Sums {
    [a[0] - b[0], a[1] - b[1]]
}

/// The bins that go right, how far that lowers the loss, and the sums on the left and on the right.
struct Cut {
    low: u8,
    high: u8,
    gain: f32,
    children: [Sums; 2],
}

/// Sets apart the best bin, with all below it unless they are labels; or none, if that is best.
fn best_cut(histogram: &[Sums], are_labels: bool, prior: f32) -> Cut {
    let total = histogram.iter().copied().fold([0.0; 2], plus);
    // Rounding may leave a difference of curvatures a little below 0.
    let fall = |[gradient, curvature]: Sums| gradient * gradient / (curvature.abs() + prior);
    let (mut most, mut best, mut right, mut apart) = (fall(total), None, [0.0; 2], [0.0; 2]);
    for (bin, &sums) in histogram.iter().enumerate() {
        apart = if are_labels { sums } else { plus(apart, sums) };
        let both = fall(apart) + fall(minus(total, apart));
        if both > most {
            (most, best, right) = (both, Some(bin as u8), apart);
        }
    }
    let (low, high) = best.map_or((1, 0), |bin| (if are_labels { bin } else { 0 }, bin));
    Cut { low, high, gain: most - fall(total), children: [minus(total, right), right] }
}

/// What is to be predicted, in every row.
pub struct Problem<'a> {
    pub columns: &'a [&'a Binned],
    pub target: &'a [f64],
    pub weights: &'a [f64],
    pub link: Link,
}

/// The trees of one fold. It has the rows that are fitted, and then those that are held out.
pub struct Booster {
    columns: Vec<Binned>,
    target: Vec<f64>,
    weights: Vec<f64>,
    scores: Vec<f64>,
    fitted: usize,
    link: Link,
    rng: ChaCha8Rng,
    trees: Vec<Tree>,
}

impl Booster {
    /// `start` gives the scores of some rows before any tree.
    pub fn new(
        problem: &Problem,
        (fitted, held_out): (Vec<usize>, Vec<usize>),
        seed: u64,
        start: impl Fn(&[usize]) -> Vec<f64>,
    ) -> Self {
        let rows = [&fitted[..], &held_out].concat();
        Self {
            columns: problem.columns.iter().map(|column| column.picked(&rows)).collect(),
            target: picked(problem.target, &rows),
            weights: picked(problem.weights, &rows),
            scores: start(&rows),
            fitted: fitted.len(),
            link: problem.link,
            rng: ChaCha8Rng::seed_from_u64(seed),
            trees: Vec::new(),
        }
    }

    /// Grows a tree on a random half of the rows. The first column is always tried.
    fn add_tree(&mut self) {
        let mut drawn = Vec::with_capacity(self.fitted);
        for first in (0..self.fitted).step_by(64) {
            let mut coins = self.rng.random::<u64>() & (u64::MAX >> (first + 64).saturating_sub(self.fitted));
            while coins != 0 {
                let row = first + coins.trailing_zeros() as usize;
                let mean = self.link.mean(self.scores[row]);
                let term = [self.target[row] - mean, self.link.variance(mean)];
                drawn.push(Drawn {
                    row: row as u32,
                    node: 1,
                    term: term.map(|term| (self.weights[row] * term) as f32),
                });
                coins &= coins - 1;
            }
        }
        let width = self.columns.len();
        let tried: Vec<usize> = (0..width).filter(|&j| j == 0 || width <= FEW_COLUMNS || self.rng.random()).collect();
        let prior = PRIOR_ROWS * self.link.variance(self.link.mean(0.0));
        let (tree, leaves) = Tree::grow(&self.columns, &tried, &drawn, prior as f32);
        tree.add_leaves(&mut self.scores, &leaves);
        self.trees.push(tree);
    }

    fn held_out_loss(&self) -> f64 {
        (self.fitted..self.scores.len()).map(|i| self.weights[i] * self.link.loss(self.target[i], self.scores[i])).sum()
    }
}

/// Each fold's trees. All folds get the number that does best on the rows held out, which may be none.
/// `go_on` is asked between batches.
pub fn boost<E>(mut folds: Vec<Booster>, go_on: impl Fn() -> Result<(), E>) -> Result<Vec<Vec<Tree>>, E> {
    let (mut least, mut best) = (folds.iter().map(Booster::held_out_loss).sum::<f64>(), 0);
    let (mut mark, mut last_progress) = (least, 0);
    for batches in 1..=MOST_BATCHES {
        if batches > last_progress + PATIENCE || folds[0].columns.is_empty() {
            break;
        }
        go_on()?;
        let losses = parallel::map(&mut folds, |fold| {
            (0..BATCH).for_each(|_| fold.add_tree());
            fold.held_out_loss()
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

#[cfg(test)]
mod tests {
    use super::*;

    fn leaf_of(tree: &Tree, columns: &[Binned], row: usize) -> usize {
        let mut node = 1;
        while node < LEAVES {
            let TreeSplit { column, low, high } = tree.splits[node];
            node = 2 * node + usize::from((low..=high).contains(&columns[column].bins[row]));
        }
        node - LEAVES
    }

    #[test]
    fn each_leaf_takes_the_step_of_the_rows_that_reach_it() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for (rows, levels) in [(3, 2), (70, 5), (1000, 40), (1000, 1000)] {
            let mut columns = Vec::new();
            for are_labels in [false, true, false] {
                let values: Vec<f64> = (0..rows).map(|_| f64::from(rng.random_range(0..levels))).collect();
                columns.push(Cuts::new(&values, are_labels, 3).apply(&values));
            }
            let draw = |row: u32| Drawn { row, node: 1, term: [rng.random_range(-1.0..1.0), rng.random()] };
            let drawn: Vec<Drawn> = (0..rows).step_by(2).map(draw).collect();
            let (tree, _) = Tree::grow(&columns, &[0, 1, 2], &drawn, 1.0);

            let mut sums = [[0.0; 2]; LEAVES];
            for own in &drawn {
                let leaf = leaf_of(&tree, &columns, own.row as usize);
                sums[leaf] = plus(sums[leaf], own.term);
            }
            let mut scores = vec![0.0; rows as usize];
            tree.add_to(&mut scores, &columns);
            for (row, score) in scores.into_iter().enumerate() {
                let [gradient, curvature] = sums[leaf_of(&tree, &columns, row)];
                assert!((score - RATE * f64::from(gradient / (curvature + 1.0))).abs() < 1e-4, "{rows} rows");
            }
        }
    }
}
