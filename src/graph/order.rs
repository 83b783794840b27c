//! An order of the variables, in layers.

use crate::data::Names;
use crate::error::Result;

/// Variables in layers, with an order inside each layer. Causes come before their effects.
///
/// ```
/// use npvar::Order;
///
/// let order = Order::from_layers([vec!["age", "region"], vec!["income"]])?;
/// assert_eq!(order.iter().collect::<Vec<_>>(), ["age", "region", "income"]);
/// assert_eq!(order.layer_of("income"), Some(1));
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Clone)]
pub struct Order {
    pub(crate) names: Names,
    /// Indices into `names`. No layer is empty, and each name is in one.
    pub(crate) layers: Vec<Vec<usize>>,
}

impl Order {
    /// An order with one variable in each layer. Fails if a name repeats.
    pub fn new(names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        Self::from_layers(names.into_iter().map(|name| [name]))
    }

    /// An order with these layers, less any that are empty. Fails if a name repeats.
    pub fn from_layers(layers: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<String>>>) -> Result<Self> {
        let (mut names, mut indices) = (Vec::new(), Vec::new());
        for layer in layers {
            let start = names.len();
            names.extend(layer);
            if names.len() > start {
                indices.push((start..names.len()).collect());
            }
        }
        Ok(Self { names: Names::new(names)?, layers: indices })
    }

    /// The names in each layer, from first to last.
    pub fn layers(&self) -> Vec<Vec<&str>> {
        self.layers.iter().map(|layer| layer.iter().map(|&j| self.names[j].as_str()).collect()).collect()
    }

    /// The names, from first to last.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.indices().map(|j| self.names[j].as_str())
    }

    /// A variable's place in the whole order, counted from 0.
    pub fn position_of(&self, name: &str) -> Option<usize> {
        let j = self.names.index_of(name)?;
        self.indices().position(|other| other == j)
    }

    /// A variable's layer, counted from 0.
    pub fn layer_of(&self, name: &str) -> Option<usize> {
        let j = self.names.index_of(name)?;
        self.layers.iter().position(|layer| layer.contains(&j))
    }

    pub(crate) fn indices(&self) -> impl Iterator<Item = usize> {
        self.layers.iter().flatten().copied()
    }
}

impl<'a> IntoIterator for &'a Order {
    type Item = &'a str;
    type IntoIter = std::vec::IntoIter<&'a str>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter().collect::<Vec<_>>().into_iter()
    }
}

/// Orders are equal when their layers list the same names in the same way.
impl PartialEq for Order {
    fn eq(&self, other: &Self) -> bool {
        self.layers() == other.layers()
    }
}

impl Eq for Order {}

impl std::fmt::Debug for Order {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Order({:?})", self.layers())
    }
}

/// The place of each variable in `order`, which lists them all.
pub(crate) fn positions(order: &[usize]) -> Vec<usize> {
    let mut positions = vec![0; order.len()];
    for (position, &variable) in order.iter().enumerate() {
        positions[variable] = position;
    }
    positions
}

/// Each variable's longest path from a source, or else a cycle, whose last entry repeats its first.
pub(crate) fn depths(parents: &[Vec<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    let children = super::children_of(parents);
    let mut waiting: Vec<usize> = parents.iter().map(Vec::len).collect();
    let mut ready: Vec<usize> = (0..parents.len()).filter(|&v| waiting[v] == 0).collect();
    let mut depths = vec![0; parents.len()];
    while let Some(parent) = ready.pop() {
        for &child in &children[parent] {
            depths[child] = depths[child].max(depths[parent] + 1);
            waiting[child] -= 1;
            if waiting[child] == 0 {
                ready.push(child);
            }
        }
    }
    // Each variable still waiting has a parent that is too, so walking up must come round.
    let mut next = waiting.iter().position(|&count| count > 0);
    let mut walk = Vec::new();
    while let Some(v) = next {
        if let Some(start) = walk.iter().position(|&seen| seen == v) {
            return Err([v].into_iter().chain(walk.drain(start..).rev()).collect());
        }
        walk.push(v);
        next = parents[v].iter().copied().find(|&parent| waiting[parent] > 0);
    }
    Ok(depths)
}

/// The variables of `order` in layers by depth, each layer in that order.
pub(crate) fn group_by_depth(order: impl IntoIterator<Item = usize>, depths: &[usize]) -> Vec<Vec<usize>> {
    let mut layers = vec![Vec::new(); depths.iter().max().map_or(0, |deepest| deepest + 1)];
    for variable in order {
        layers[depths[variable]].push(variable);
    }
    layers.retain(|layer| !layer.is_empty());
    layers
}

/// The variables with causes first, or else a cycle.
pub(crate) fn topological_order(parents: &[Vec<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    Ok(group_by_depth(0..parents.len(), &depths(parents)?).concat())
}
