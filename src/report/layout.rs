//! Where the nodes and the edges of a layered graph go.

use rust_sugiyama::configure::Config;

/// The room between neighbours in a layer, in pixels: so much shared among all nodes and bends, within these limits.
const ALL_SPACING: f64 = 400.0;
const SPACING: (f64, f64) = (7.0, 24.0);
/// The room between separate parts of the graph.
const PART_SPACING: f64 = 14.0;
/// With more nodes and bends than this, the last pass against crossings takes many seconds.
const MOST_TO_POLISH: usize = 700;

/// Positions across the layers. A node's position along them is its layer.
pub(super) struct Placement {
    /// The middle of each node that has an edge.
    pub nodes: Vec<Option<f64>>,
    /// For each edge, where it crosses each layer between its ends.
    pub bends: Vec<Vec<f64>>,
    pub breadth: f64,
}

/// `breadths` are the nodes' sizes across the layers. Every edge must lead to a later layer.
pub(super) fn lay_out(layers: &[usize], breadths: &[f64], edges: &[(usize, usize)]) -> Placement {
    // The library does not say where it routes long edges, so each bend is handed to it as a node.
    // Every link then spans one layer, which also pins the nodes to our layers.
    let (mut sizes, mut links, mut bends) = (breadths.to_vec(), Vec::new(), Vec::new());
    for &(from, to) in edges {
        let own = sizes.len()..sizes.len() + layers[to] - layers[from] - 1;
        sizes.resize(own.end, 0.0);
        let path: Vec<usize> = [from].into_iter().chain(own.clone()).chain([to]).collect();
        links.extend(path.windows(2).map(|pair| (pair[0] as u32, pair[1] as u32)));
        bends.push(own);
    }
    let mut seen = std::collections::BTreeSet::new();
    links.retain(|&link| seen.insert(link));
    let vertices: Vec<_> = sizes.iter().zip(0..).map(|(&size, id)| (id, (size, 1.0))).collect();
    let vertex_spacing = (ALL_SPACING / sizes.len() as f64).clamp(SPACING.0, SPACING.1).round();
    let config = Config { vertex_spacing, transpose: sizes.len() <= MOST_TO_POLISH, ..Config::default() };
    let mut parts = rust_sugiyama::from_vertices_and_edges(&vertices, &links, &config);
    parts.retain(|(members, ..)| members.len() > 1);
    parts.sort_by_key(|(members, ..)| (std::cmp::Reverse(members.len()), members.iter().map(|&(id, _)| id).min()));

    let (mut across, mut breadth) = (vec![None; sizes.len()], 0.0);
    for (members, ..) in parts {
        let low = members.iter().map(|&(id, (x, _))| x - sizes[id] / 2.0).fold(f64::INFINITY, f64::min);
        let high = members.iter().map(|&(id, (x, _))| x + sizes[id] / 2.0).fold(f64::NEG_INFINITY, f64::max);
        members.iter().for_each(|&(id, (x, _))| across[id] = Some(breadth + x - low));
        breadth += high - low + PART_SPACING;
    }
    let bends = bends.into_iter().map(|own| across[own].iter().flatten().copied().collect()).collect();
    across.truncate(breadths.len());
    Placement { nodes: across, bends, breadth }
}
