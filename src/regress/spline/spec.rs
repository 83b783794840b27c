//! The form of one variable's model.

/// A child, its parents, and how they combine. A fit depends on this alone, so fits can be cached.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Spec {
    pub child: usize,
    /// Sorted.
    pub parents: Vec<usize>,
    /// The parents that interact in pairs; sorted, with the lower of each pair first.
    pub(super) pairs: Vec<(usize, usize)>,
    /// If all parents share one joint smooth in place of terms, the number of its length scale.
    pub(super) joint: Option<usize>,
}

impl Spec {
    /// An additive model.
    pub fn new(child: usize, mut parents: Vec<usize>) -> Self {
        parents.sort_unstable();
        parents.dedup();
        Self { child, parents, pairs: Vec::new(), joint: None }
    }

    pub fn has(&self, parent: usize) -> bool {
        self.parents.contains(&parent)
    }

    pub fn is_additive(&self) -> bool {
        self.pairs.is_empty() && self.joint.is_none()
    }

    pub fn with(&self, added: &[usize]) -> Self {
        let parents = Self::new(self.child, [&self.parents, added].concat()).parents;
        Self { child: self.child, parents, pairs: self.pairs.clone(), joint: self.joint }
    }

    pub fn without(&self, parent: usize) -> Self {
        let mut spec = self.clone();
        spec.parents.retain(|&other| other != parent);
        spec.pairs.retain(|&(a, b)| a != parent && b != parent);
        spec.joint = spec.joint.filter(|_| spec.parents.len() > 1);
        spec
    }

    pub(super) fn with_pair(&self, a: usize, b: usize) -> Self {
        let mut spec = self.with(&[a, b]);
        if spec.joint.is_none() {
            spec.pairs.push((a.min(b), a.max(b)));
            spec.pairs.sort_unstable();
        }
        spec
    }

    /// The same parents, in a joint smooth of this length scale or else additively.
    pub(super) fn with_joint(&self, joint: Option<usize>) -> Self {
        Self { child: self.child, parents: self.parents.clone(), pairs: Vec::new(), joint }
    }
}
