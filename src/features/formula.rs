//! The form of one variable's model.

use super::Transformation;

/// A child, its parents, and how they combine, as `y ~ s(a) + s(b) + ti(a, b)` says in R. A fit
/// depends on this alone, so fits can be cached.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Formula {
    pub child: usize,
    /// Sorted.
    pub parents: Vec<usize>,
    /// The parents that interact in pairs; sorted, with the lower of each pair first.
    pub(super) pairs: Vec<(usize, usize)>,
    /// If all parents share one joint smooth in place of terms, the number of its length scale.
    pub(super) joint: Option<usize>,
    /// The scale of the child and its parents.
    pub transformation: Transformation,
}

impl Formula {
    /// An additive model of the values as recorded.
    pub fn new(child: usize, mut parents: Vec<usize>) -> Self {
        parents.sort_unstable();
        parents.dedup();
        Self { child, parents, pairs: Vec::new(), joint: None, transformation: Transformation::Recorded }
    }

    pub fn has(&self, parent: usize) -> bool {
        self.parents.contains(&parent)
    }

    pub fn is_additive(&self) -> bool {
        self.pairs.is_empty() && self.joint.is_none()
    }

    /// Whether `other` has all its terms, on the same scale. A joint smooth counts whatever its length scale.
    pub fn is_within(&self, other: &Self) -> bool {
        (self.transformation, self.joint.is_some()) == (other.transformation, other.joint.is_some())
            && self.parents.iter().all(|&parent| other.has(parent))
            && self.pairs.iter().all(|pair| other.pairs.contains(pair))
    }

    pub fn with(&self, added: &[usize]) -> Self {
        let parents = Self::new(self.child, [&self.parents, added].concat()).parents;
        Self { parents, pairs: self.pairs.clone(), ..*self }
    }

    pub fn without(&self, parent: usize) -> Self {
        let mut formula = self.clone();
        formula.parents.retain(|&other| other != parent);
        formula.pairs.retain(|&(a, b)| a != parent && b != parent);
        formula.joint = formula.joint.filter(|_| formula.parents.len() > 1);
        formula
    }

    pub fn on_scale(&self, transformation: Transformation) -> Self {
        Self { transformation, ..self.clone() }
    }

    /// The formula without any joint smooth.
    pub fn with_terms_only(&self) -> Self {
        Self { joint: None, ..self.clone() }
    }

    /// The formula without any interaction.
    pub fn additive(&self) -> Self {
        self.with_joint(None)
    }

    /// The parents with which one has a pair term.
    pub fn partners(&self, parent: usize) -> impl Iterator<Item = usize> {
        self.pairs.iter().filter(move |&&(a, b)| a == parent || b == parent).map(move |&(a, b)| a + b - parent)
    }

    /// About how much work a fit is: the square of its size, in curves.
    pub fn work(&self) -> usize {
        (1 + self.parents.len() + 4 * self.pairs.len() + if self.joint.is_some() { 16 } else { 0 }).pow(2)
    }

    pub fn with_pair(&self, a: usize, b: usize) -> Self {
        let mut formula = self.with(&[a, b]);
        if formula.joint.is_none() {
            formula.pairs.push((a.min(b), a.max(b)));
            formula.pairs.sort_unstable();
        }
        formula
    }

    /// The formula without each of its pair terms in turn.
    pub fn without_each_pair(&self) -> impl Iterator<Item = Self> + Clone {
        (0..self.pairs.len()).map(|k| {
            let mut formula = self.clone();
            formula.pairs.remove(k);
            formula
        })
    }

    /// The same parents, in a joint smooth of this length scale or else additively.
    pub(super) fn with_joint(&self, joint: Option<usize>) -> Self {
        Self { parents: self.parents.clone(), pairs: Vec::new(), joint, ..*self }
    }
}
