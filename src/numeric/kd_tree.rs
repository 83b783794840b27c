//! Exact nearest neighbours, from a k-d tree whose leaves are scanned with SIMD.

use std::ops::Range;

use super::simd::{squared_distances, vectorised};
use super::stats::{least_by, range};

/// The most points in a leaf. Pruning pays less as the dimension rises, so leaves grow with it.
const LARGEST_LEAF: usize = 512;

#[derive(Debug)]
enum KdNode {
    Leaf(Range<usize>),
    /// The lower half is the next node; `upper` is the index of the other.
    Split {
        axis: usize,
        at: f64,
        upper: usize,
    },
}

#[derive(Debug)]
pub struct KdTree {
    nodes: Vec<KdNode>,
    /// The points, leaf by leaf.
    columns: Vec<Vec<f64>>,
    /// Each of those points' original number.
    points: Vec<usize>,
}

/// A point's squared distance and number, packed so that one comparison orders both.
///
/// The distance keeps 32 bits, so distances within a millionth of each other count as tied, and
/// the lower number goes first. Rounding then cannot reorder points that are equally far.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Neighbour(u64);

impl Neighbour {
    const LOW_BITS: u64 = u32::MAX as u64;
    /// Added before the cut, so that it does not fall on round distances such as 1 or 4.
    const HALF: u64 = 1 << 31;

    #[inline(always)]
    fn new(distance: f64, point: usize) -> Self {
        Self((distance.to_bits() + Self::HALF) & !Self::LOW_BITS | point as u64)
    }

    pub fn point(self) -> usize {
        (self.0 & Self::LOW_BITS) as usize
    }

    /// A squared distance that no tie with this point exceeds.
    fn reach(self) -> f64 {
        f64::from_bits(self.0 | Self::LOW_BITS)
    }
}

/// The buffers of a search, reused from one query to the next.
pub struct Search {
    found: Vec<Neighbour>,
    count: usize,
    bound: f64,
    distances: [f64; LARGEST_LEAF],
    /// How far the query lies outside the current node along each axis.
    outside: Vec<f64>,
    k: usize,
}

impl Search {
    /// Keeps the k nearest so far, and looks no further than the last of them from now on.
    fn tighten(&mut self) {
        if self.count >= self.k {
            self.bound = self.found[..self.count].select_nth_unstable(self.k - 1).1.reach();
            self.count = self.k;
        }
    }
}

impl KdTree {
    pub fn new(columns: &[Vec<f64>], len: usize) -> Self {
        let leaf = (16 << columns.len().div_ceil(2).min(8)).min(LARGEST_LEAF);
        let (mut nodes, mut points) = (Vec::new(), (0..len).collect::<Vec<_>>());
        split(&mut nodes, &mut points, 0, columns, leaf);
        let columns = columns.iter().map(|x| points.iter().map(|&point| x[point]).collect()).collect();
        Self { nodes, columns, points }
    }

    /// Prepares to look for `k` neighbours, at least one.
    pub fn search(&self, k: usize) -> Search {
        Search {
            found: vec![Neighbour::default(); 2 * k + LARGEST_LEAF + 1],
            count: 0,
            bound: f64::INFINITY,
            distances: [0.0; LARGEST_LEAF],
            outside: vec![0.0; self.columns.len()],
            k,
        }
    }

    /// The k points nearest to `query`, or all if there are fewer, in no order.
    pub fn nearest<'s>(&self, query: &[f64], search: &'s mut Search) -> &'s mut [Neighbour] {
        (search.count, search.bound) = (0, f64::INFINITY);
        self.visit(0, 0.0, query, search);
        search.tighten();
        &mut search.found[..search.count]
    }

    fn visit(&self, node: usize, distance: f64, query: &[f64], search: &mut Search) {
        match self.nodes[node] {
            KdNode::Leaf(ref leaf) => self.scan(leaf.clone(), query, search),
            KdNode::Split { axis, at, upper } => {
                let (before, beyond) = (search.outside[axis], query[axis] - at);
                let (near, far) = if beyond < 0.0 { (node + 1, upper) } else { (upper, node + 1) };
                self.visit(near, distance, query, search);
                let distance = distance - before * before + beyond * beyond;
                if distance <= search.bound {
                    search.outside[axis] = beyond;
                    self.visit(far, distance, query, search);
                    search.outside[axis] = before;
                }
            }
        }
    }

    fn scan(&self, leaf: Range<usize>, query: &[f64], search: &mut Search) {
        /// Points tested against the bound at once; most such groups hold none within it.
        const GROUP: usize = 8;
        vectorised(
            #[inline(always)]
            || {
                let (distances, bound) = (&mut search.distances[..leaf.len()], search.bound);
                squared_distances(distances, &self.columns, leaf.start, query);
                let mut count = search.count;
                let mut keep = |distances: &[f64], points: &[usize]| {
                    for (&distance, &point) in distances.iter().zip(points) {
                        search.found[count] = Neighbour::new(distance, point);
                        count += usize::from(distance <= bound);
                    }
                };
                let (groups, rest) = distances.as_chunks::<GROUP>();
                let (group_points, rest_points) = self.points[leaf].as_chunks::<GROUP>();
                for (group, points) in groups.iter().zip(group_points) {
                    if group.iter().fold(false, |any, &distance| any | (distance <= bound)) {
                        keep(group, points);
                    }
                }
                keep(rest, rest_points);
                search.count = count;
            },
        );
        if search.count >= 2 * search.k || search.bound == f64::INFINITY {
            search.tighten();
        }
    }
}

/// Splits `points` at the median of their widest axis until each part fits a leaf.
fn split(nodes: &mut Vec<KdNode>, points: &mut [usize], start: usize, columns: &[Vec<f64>], leaf: usize) {
    if points.len() <= leaf {
        return nodes.push(KdNode::Leaf(start..start + points.len()));
    }
    let narrowness = |&axis: &usize| {
        let sample = points.iter().step_by(points.len() / 16).map(|&point| columns[axis][point]);
        let (low, high) = range(&sample.collect::<Vec<_>>());
        low - high
    };
    let axis = least_by(0..columns.len(), narrowness).unwrap_or(0);
    let (x, half) = (&columns[axis], points.len() / 2);
    let at = x[*points.select_nth_unstable_by(half, |&a, &b| x[a].total_cmp(&x[b])).1];
    let node = nodes.len();
    nodes.push(KdNode::Leaf(0..0));
    let (lower, upper) = points.split_at_mut(half);
    split(nodes, lower, start, columns, leaf);
    nodes[node] = KdNode::Split { axis, at, upper: nodes.len() };
    split(nodes, upper, start + half, columns, leaf);
}
