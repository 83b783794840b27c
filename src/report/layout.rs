//! Where the nodes and the edges of a layered graph go.

use std::cmp::Ordering;
use std::ops::Range;

use rust_sugiyama::configure::Config;

/// The room between neighbours in a layer, in pixels: so much shared among all nodes and bends, within these limits.
const ALL_SPACING: f64 = 400.0;
const SPACING: (f64, f64) = (7.0, 24.0);
/// The room between separate parts of the graph.
const PART_SPACING: f64 = 14.0;
/// With more nodes and bends than this, the last pass against crossings takes many seconds.
const MOST_TO_POLISH: usize = 700;
/// The least room between neighbours in a graph that had to be squeezed.
const LEAST_SPACING: f64 = 3.0;

/// Positions across the layers. A node's position along them is its layer.
#[derive(Clone)]
pub(super) struct Placement {
    /// The nodes, and then the bends: the places where edges cross the layers between their ends.
    spots: Vec<Spot>,
    /// For each edge, its bends among those.
    bends: Vec<Range<usize>>,
    pub breadth: f64,
}

#[derive(Clone)]
struct Spot {
    layer: usize,
    size: f64,
    /// A node without edges has none.
    middle: Option<f64>,
}

impl Placement {
    pub fn node(&self, variable: usize) -> Option<f64> {
        self.spots[variable].middle
    }

    pub fn bends(&self, edge: usize) -> impl DoubleEndedIterator<Item = f64> {
        self.spots[self.bends[edge].clone()].iter().filter_map(|spot| spot.middle)
    }

    /// The same order within each layer, in at most this breadth, or else in that of the fullest layer.
    pub fn squeezed(mut self, room: f64) -> Self {
        if self.breadth <= room {
            return self;
        }
        let mut spots: Vec<&mut Spot> = self.spots.iter_mut().filter(|spot| spot.middle.is_some()).collect();
        spots.sort_by(|a, b| (a.layer, a.middle).partial_cmp(&(b.layer, b.middle)).unwrap_or(Ordering::Equal));
        let needed = |layer: &[&mut Spot]| layer.iter().map(|spot| spot.size + LEAST_SPACING).sum::<f64>();
        let breadth = spots.chunk_by(|a, b| a.layer == b.layer).map(needed).fold(room, f64::max);
        for layer in spots.chunk_by_mut(|a, b| a.layer == b.layer) {
            // Each spot keeps its share of the breadth, as far as that leaves room for those on both sides.
            let (mut taken, mut to_come) = (0.0, needed(layer));
            for spot in layer {
                let wanted = spot.middle.unwrap_or(0.0) * breadth / self.breadth - spot.size / 2.0;
                let start = wanted.min(breadth - to_come).max(taken);
                spot.middle = Some(start + spot.size / 2.0);
                taken = start + spot.size + LEAST_SPACING;
                to_come -= spot.size + LEAST_SPACING;
            }
        }
        Self { breadth, ..self }
    }
}

/// `breadths` are the nodes' sizes across the layers. Every edge must lead to a later layer.
pub(super) fn lay_out(layers: &[usize], breadths: &[f64], edges: &[(usize, usize)]) -> Placement {
    // The library does not say where it routes long edges, so each bend is handed to it as a node.
    // Every link then spans one layer, which also pins the nodes to our layers.
    let mut spots: Vec<Spot> =
        layers.iter().zip(breadths).map(|(&layer, &size)| Spot { layer, size, middle: None }).collect();
    let (mut links, mut bends) = (Vec::new(), Vec::new());
    for &(from, to) in edges {
        let start = spots.len();
        spots.extend((layers[from] + 1..layers[to]).map(|layer| Spot { layer, size: 0.0, middle: None }));
        let own = start..spots.len();
        let path: Vec<usize> = [from].into_iter().chain(own.clone()).chain([to]).collect();
        links.extend(path.windows(2).map(|pair| (pair[0] as u32, pair[1] as u32)));
        bends.push(own);
    }
    let mut seen = std::collections::BTreeSet::new();
    links.retain(|&link| seen.insert(link));
    let vertices: Vec<_> = spots.iter().zip(0..).map(|(spot, id)| (id, (spot.size, 1.0))).collect();
    let vertex_spacing = (ALL_SPACING / spots.len() as f64).clamp(SPACING.0, SPACING.1).round();
    let config = Config { vertex_spacing, transpose: spots.len() <= MOST_TO_POLISH, ..Config::default() };
    let mut parts = rust_sugiyama::from_vertices_and_edges(&vertices, &links, &config);
    parts.retain(|(members, ..)| members.len() > 1);
    parts.sort_by_key(|(members, ..)| (std::cmp::Reverse(members.len()), members.iter().map(|&(id, _)| id).min()));

    let mut breadth = 0.0;
    for (members, ..) in parts {
        let low = members.iter().map(|&(id, (x, _))| x - spots[id].size / 2.0).fold(f64::INFINITY, f64::min);
        let high = members.iter().map(|&(id, (x, _))| x + spots[id].size / 2.0).fold(f64::NEG_INFINITY, f64::max);
        members.iter().for_each(|&(id, (x, _))| spots[id].middle = Some(breadth + x - low));
        breadth += high - low + PART_SPACING;
    }
    Placement { spots, bends, breadth }
}
