//! Random graphs, whose variables are numbered in causal order.

use rand::rngs::ChaCha8Rng;
use rand::seq::{IndexedRandom, index};

use crate::data::{Dataset, Names};
use crate::error::{Result, check_value};
use crate::graph::Dag;

#[derive(Debug, Clone)]
pub(super) enum Shape {
    Chain(usize),
    ErdosRenyi(usize, usize),
    ScaleFree(usize, usize),
    Given(Dag),
}

impl Shape {
    pub fn variables(&self) -> usize {
        match *self {
            Self::Chain(d) | Self::ErdosRenyi(d, _) | Self::ScaleFree(d, _) => d,
            Self::Given(ref dag) => dag.names().len(),
        }
    }

    pub fn draw(&self, rng: &mut ChaCha8Rng) -> Result<Dag> {
        if let Self::Given(dag) = self {
            return Ok(dag.clone());
        }
        let d = self.variables();
        Dataset::check_limits(0, d)?;
        let mut parents = vec![Vec::new(); d];
        match *self {
            Self::ErdosRenyi(_, edges) => {
                let pairs = d * d.saturating_sub(1) / 2;
                check_value(edges <= pairs, "the number of edges", edges, "at most the number of pairs of variables")?;
                for pair in index::sample(rng, pairs, edges) {
                    // Pairs are numbered child by child: child c has the c numbers from c(c − 1)/2.
                    let child = (8 * pair + 1).isqrt().div_ceil(2);
                    parents[child].push(pair - child * (child - 1) / 2);
                }
            }
            Self::ScaleFree(_, per_variable) => {
                for cause in (0..d).rev() {
                    let later: Vec<usize> = (cause + 1..d).collect();
                    let effects =
                        later.sample_weighted(rng, per_variable.min(later.len()), |&v| parents[v].len() as f64 + 1.0);
                    let effects: Vec<usize> = effects.into_iter().flatten().copied().collect();
                    effects.into_iter().for_each(|effect| parents[effect].push(cause));
                }
            }
            _ => (1..d).for_each(|child| parents[child].push(child - 1)),
        }
        Dag::from_parents(Names::numbered(d), parents)
    }
}
