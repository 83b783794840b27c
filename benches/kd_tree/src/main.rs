//! Times the crate's k-d tree beside kiddo's: `cargo run --release --manifest-path benches/kd_tree/Cargo.toml`.
//!
//! Each side builds a tree of normal points and finds every point's neighbours in order, on one thread.

#[allow(dead_code)]
#[path = "../../../src/numeric"]
mod numeric {
    pub mod kd_tree;
    pub mod simd;
    pub mod stats;
}

use std::num::NonZero;
use std::time::Instant;

use kiddo::{ImmutableKdTree, SquaredEuclidean};
use numeric::kd_tree::KdTree;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

/// The least of three times, and what the job returned.
fn timed(job: impl Fn() -> usize) -> (f64, usize) {
    let once = |_| {
        let start = Instant::now();
        let result = job();
        (start.elapsed().as_secs_f64(), result)
    };
    (0..3).map(once).fold((f64::INFINITY, 0), |best, run| if run.0 < best.0 { run } else { best })
}

fn compare<const P: usize>(rows: usize, k: usize) {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let points: Vec<[f64; P]> = (0..rows).map(|_| std::array::from_fn(|_| rng.sample(rand_distr::StandardNormal))).collect();
    let columns: Vec<Vec<f64>> = (0..P).map(|j| points.iter().map(|point| point[j]).collect()).collect();
    let (ours, our_sum) = timed(|| {
        let (tree, mut sum) = (KdTree::new(&columns, rows), 0);
        let mut search = tree.search(k);
        for point in &points {
            let neighbours = tree.nearest(point, &mut search);
            neighbours.sort_unstable();
            sum += neighbours.iter().map(|neighbour| neighbour.point()).sum::<usize>();
        }
        sum
    });
    let (theirs, their_sum) = timed(|| {
        let tree: ImmutableKdTree<f64, P> = ImmutableKdTree::new_from_slice(&points).expect("the points are distinct");
        let nearest = |point| tree.query(point).nearest_n::<SquaredEuclidean<f64>>(NonZero::new(k).expect("k > 0")).execute();
        points.iter().flat_map(nearest).map(|neighbour| neighbour.item as usize).sum()
    });
    // Ours takes distances within a millionth of each other as tied.
    assert!(our_sum.abs_diff(their_sum) <= 5 * rows, "the neighbours differ");
    println!("{rows:6} rows, {P:2} predictors, k = {k:3}: ours {ours:.4} s, kiddo {theirs:.4} s, ratio {:.1}", theirs / ours);
}

fn main() {
    // The larger k is the regressor's own, 3√n.
    for (rows, k) in [(1000, 20), (1000, 94), (10_000, 20), (10_000, 300)] {
        compare::<1>(rows, k);
        compare::<3>(rows, k);
        compare::<10>(rows, k);
    }
}
