//! Gradient boosting of small trees (Friedman, 2002), on binned columns.

use std::hint::select_unpredictable;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::link::Link;
use super::parallel;
use super::simd::{vectorise_lanes_only, vectorised};
use super::stats::{picked, sorted, spread_rows};

/// Up to four columns act together in a tree.
const DEPTH: usize = 4;
const LEAVES: usize = 1 << DEPTH;
/// The most nodes that a level splits.
const NODES: usize = LEAVES / 2;
/// The share of its best step that a tree takes.
const RATE: f64 = 0.2;
/// A leaf is shrunk as if it had this many more rows with no error.
const PRIOR_ROWS: f64 = 4.0;
/// With more columns than this, each tree sees a random half of them, in coarser bins: the root of the rows, up to 64.
pub const FEW_COLUMNS: usize = 8;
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
        Self { bins: picked(&self.bins, rows), ..*self }
    }
}

/// Sets apart the rows of one node whose bin in the column is from 0 to `span` above `low`, counted round from 255 to 0.
#[derive(Debug, Clone, Copy)]
struct TreeSplit {
    column: usize,
    low: u8,
    span: u8,
}

/// All rows start in node 0. At each level, those that node k sets apart go to node k + 2^level, and the others stay.
#[derive(Debug, Clone)]
pub struct Tree {
    /// By the node that the rows go to.
    splits: [Option<TreeSplit>; LEAVES],
    leaves: [f64; LEAVES],
}

/// The sums of the rows' gradients and of their curvatures, with a lane for each node of a level.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Sums {
    gradients: [f32; NODES],
    curvatures: [f32; NODES],
}

/// A row that a tree is grown on.
#[derive(Clone, Copy)]
struct Drawn {
    row: u32,
    node: u8,
    gradient: f32,
    curvature: f32,
}

impl Tree {
    /// Adds the tree's value in each row to its score.
    pub fn add_to(&self, scores: &mut [f64], columns: &[Binned]) {
        let mut nodes = vec![0; scores.len()];
        (0..DEPTH).for_each(|level| self.descend(&mut nodes, columns, level));
        self.add_leaves(scores, &nodes);
    }

    fn add_leaves(&self, scores: &mut [f64], nodes: &[u8]) {
        scores.iter_mut().zip(nodes).for_each(|(score, &node)| *score += self.leaves[usize::from(node) % LEAVES]);
    }

    /// Moves each row down from this level. Each node passes over all the rows, since that takes many at a time.
    fn descend(&self, nodes: &mut [u8], columns: &[Binned], level: usize) {
        let count = 1u8 << level;
        vectorised(
            #[inline(always)]
            || {
                for parent in 0..count {
                    let Some(TreeSplit { column, low, span }) = self.splits[usize::from(count + parent)] else {
                        continue;
                    };
                    // Hidden, or the compiler compares it with each row's node in 64 bits, ten times as slowly.
                    let parent = std::hint::black_box(parent);
                    for (node, &bin) in nodes.iter_mut().zip(&columns[column].bins) {
                        *node += if (*node == parent) & (bin.wrapping_sub(low) <= span) { count } else { 0 };
                    }
                }
            },
        );
    }

    /// Grows a level at a time, on the `tried` columns, and gives every row's leaf too. `prior` is the curvature that
    /// is added to each leaf. A node sets apart its lighter side, so that few rows need to be summed anew.
    fn grow(columns: &[Binned], tried: &[usize], drawn: &[Drawn], prior: f32) -> (Self, Vec<u8>) {
        let mut tree = Self { splits: [None; LEAVES], leaves: [0.0; LEAVES] };
        let mut histograms: Vec<Vec<Sums>> = tried.iter().map(|&j| vec![Sums::default(); columns[j].count]).collect();
        let (mut nodes, mut moved) = (vec![0u8; columns[0].bins.len()], drawn.to_vec());
        let (mut gradients, mut curvatures, mut count) = ([0.0; LEAVES], [0.0; LEAVES], drawn.len());
        for level in 0..DEPTH {
            let (width, first_new) = (1 << level, (1 << level) / 2);
            for (&j, histogram) in tried.iter().zip(&mut histograms) {
                move_rows(histogram, &columns[j].bins, &moved[..count], first_new);
            }
            if level == 0 {
                gradients[0] = histograms[0].iter().map(|sums| sums.gradients[0]).sum();
                curvatures[0] = histograms[0].iter().map(|sums| sums.curvatures[0]).sum();
            }
            let totals = Sums { gradients: gradients.as_chunks().0[0], curvatures: curvatures.as_chunks().0[0] };
            let mut best = BestCuts::none(&totals, prior);
            for (&j, histogram) in tried.iter().zip(&histograms) {
                best.consider(j, histogram, columns[j].are_labels, &totals, prior);
            }
            for node in 0..width {
                let Some((split, [gradient, curvature])) = best.lighter_side(node, columns, &totals) else { continue };
                tree.splits[width + node] = Some(split);
                (gradients[width + node], curvatures[width + node]) = (gradient, curvature);
                gradients[node] -= gradient;
                curvatures[node] -= curvature;
            }
            tree.descend(&mut nodes, columns, level);
            if level + 1 == DEPTH {
                break;
            }
            count = 0;
            for own in drawn {
                let node = nodes[own.row as usize];
                moved[count] = Drawn { node, ..*own };
                count += usize::from(usize::from(node) >= width);
            }
        }
        for (k, leaf) in tree.leaves.iter_mut().enumerate() {
            *leaf = RATE * f64::from(gradients[k] / (curvatures[k].max(0.0) + prior));
        }
        (tree, nodes)
    }
}

/// Adds rows to the sums of their new nodes, the first of which is `first_new`, and takes them from those of their old ones.
fn move_rows(histogram: &mut [Sums], bins: &[u8], rows: &[Drawn], first_new: usize) {
    for own in rows {
        let (sums, lane) = (&mut histogram[usize::from(bins[own.row as usize])], usize::from(own.node) % NODES);
        sums.gradients[lane] += own.gradient;
        sums.curvatures[lane] += own.curvature;
    }
    for old in 0..first_new.min(NODES / 2) {
        for sums in histogram.iter_mut() {
            sums.gradients[old] -= sums.gradients[(old + first_new) % NODES];
            sums.curvatures[old] -= sums.curvatures[(old + first_new) % NODES];
        }
    }
}

/// Twice what a leaf's best step lowers the loss by. Rounding may leave a difference of curvatures a little below 0.
#[inline(always)]
fn fall(gradient: f32, curvature: f32, prior: f32) -> f32 {
    gradient * gradient / (curvature.abs() + prior)
}

/// For each node of a level, the best cut so far. It takes one bin, with all below it unless they are labels.
#[derive(Clone, Copy)]
struct BestCuts {
    falls: [f32; NODES],
    /// The column times 256, plus the bin.
    cuts: [u32; NODES],
    taken: Sums,
}

impl BestCuts {
    const NO_CUT: u32 = u32::MAX;

    /// A cut must gain more than rounding can.
    fn none(totals: &Sums, prior: f32) -> Self {
        let falls = std::array::from_fn(|k| 1.0001 * fall(totals.gradients[k], totals.curvatures[k], prior));
        Self { falls, cuts: [Self::NO_CUT; NODES], taken: Sums::default() }
    }

    fn consider(&mut self, column: usize, histogram: &[Sums], are_labels: bool, totals: &Sums, prior: f32) {
        let (start, totals, kept) = (*self, *totals, f32::from(!are_labels));
        *self = vectorised(
            #[inline(always)]
            move || {
                let (mut best, mut taken) = (start, Sums::default());
                for (cut, sums) in (256 * column as u32..).zip(histogram) {
                    vectorise_lanes_only();
                    for k in 0..NODES {
                        let gradient = kept * taken.gradients[k] + sums.gradients[k];
                        let curvature = kept * taken.curvatures[k] + sums.curvatures[k];
                        (taken.gradients[k], taken.curvatures[k]) = (gradient, curvature);
                        let both = fall(gradient, curvature, prior)
                            + fall(totals.gradients[k] - gradient, totals.curvatures[k] - curvature, prior);
                        let is_better = both > best.falls[k];
                        best.falls[k] = select_unpredictable(is_better, both, best.falls[k]);
                        best.cuts[k] = select_unpredictable(is_better, cut, best.cuts[k]);
                        best.taken.gradients[k] = select_unpredictable(is_better, gradient, best.taken.gradients[k]);
                        best.taken.curvatures[k] = select_unpredictable(is_better, curvature, best.taken.curvatures[k]);
                    }
                }
                best
            },
        );
    }

    /// The side of a node's cut that has less curvature, with its gradient and its curvature.
    fn lighter_side(&self, node: usize, columns: &[Binned], totals: &Sums) -> Option<(TreeSplit, [f32; 2])> {
        let cut = Some(self.cuts[node]).filter(|&cut| cut != Self::NO_CUT)?;
        let (column, bin) = (cut as usize / 256, cut as u8);
        let low = if columns[column].are_labels { bin } else { 0 };
        let taken = [self.taken.gradients[node], self.taken.curvatures[node]];
        let others = [totals.gradients[node] - taken[0], totals.curvatures[node] - taken[1]];
        // No column has a bin 255.
        Some(match taken[1] <= others[1] {
            true => (TreeSplit { column, low, span: bin - low }, taken),
            false => (TreeSplit { column, low: bin + 1, span: 254 - (bin - low) }, others),
        })
    }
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
                let gradient = (self.weights[row] * (self.target[row] - mean)) as f32;
                let curvature = (self.weights[row] * self.link.variance(mean)) as f32;
                drawn.push(Drawn { row: row as u32, node: 0, gradient, curvature });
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

/// Each fold's trees, and their loss. All folds get the number that does best on the rows held out, which may be none.
///
/// It gives up once it is too slow to reach the loss of a `rival` within its patience. `go_on` is asked between batches.
pub fn boost<E>(
    mut folds: Vec<Booster>,
    rival: f64,
    go_on: impl Fn() -> Result<(), E>,
) -> Result<(Vec<Vec<Tree>>, f64), E> {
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
        let is_hopeless = loss - rival > (PATIENCE + 1) as f64 * (least - loss).abs();
        if loss < least {
            (least, best) = (loss, batches);
        }
        if loss < mark - PROGRESS * mark.abs() {
            (mark, last_progress) = (loss, batches);
        }
        if is_hopeless {
            break;
        }
    }
    Ok((folds.into_iter().map(|fold| fold.trees[..best * BATCH].to_vec()).collect(), least))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn leaf_of(tree: &Tree, columns: &[Binned], row: usize) -> usize {
        let mut node = 0;
        for width in [1, 2, 4, 8] {
            if let Some(TreeSplit { column, low, span }) = tree.splits[node + width]
                && (0..=span).any(|step| low.wrapping_add(step) == columns[column].bins[row])
            {
                node += width;
            }
        }
        node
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
            let draw =
                |row: u32| Drawn { row, node: 0, gradient: rng.random_range(-1.0..1.0), curvature: rng.random() };
            let drawn: Vec<Drawn> = (0..rows).step_by(2).map(draw).collect();
            let (tree, _) = Tree::grow(&columns, &[0, 1, 2], &drawn, 1.0);

            let mut sums = [[0.0; 2]; LEAVES];
            for own in &drawn {
                let leaf = leaf_of(&tree, &columns, own.row as usize);
                sums[leaf] = [sums[leaf][0] + own.gradient, sums[leaf][1] + own.curvature];
            }
            let mut scores = vec![0.0; rows as usize];
            tree.add_to(&mut scores, &columns);
            for (row, score) in scores.into_iter().enumerate() {
                let [gradient, curvature] = sums[leaf_of(&tree, &columns, row)];
                assert!((score - RATE * f64::from(gradient / (curvature + 1.0))).abs() < 1e-4, "{rows} rows");
            }
        }
    }

    #[test]
    fn a_tree_finds_a_step_within_a_category() {
        let dose: Vec<f64> = (0..1200).map(|row| f64::from(row % 40)).collect();
        let site: Vec<f64> = (0..1200).map(|row| f64::from(row % 3)).collect();
        let columns = [Cuts::new(&dose, false, 2).apply(&dose), Cuts::new(&site, true, 2).apply(&site)];
        let target = |row: usize| f32::from(site[row] != 1.0 && dose[row] > 6.0);
        let drawn = (0..1200).map(|row| Drawn { row, node: 0, gradient: target(row as usize), curvature: 1.0 });
        let mut scores = vec![0.0; 1200];
        Tree::grow(&columns, &[0, 1], &drawn.collect::<Vec<_>>(), 1e-3).0.add_to(&mut scores, &columns);
        assert!((0..1200).all(|row| (scores[row] / RATE - f64::from(target(row))).abs() < 1e-3));
    }
}
