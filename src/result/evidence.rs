//! The evidence for a direction, and its weights.

/// What speaks for an edge's direction. Each term is positive if it does, and changes sign with the edge.
///
/// The first four are a prior from the two columns' own values. The others come from the fits, and count only as far as
/// the edge has support; the last three also only as far as the models of its two ends can be exact. [The manual](crate::manual::method) has the method.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Evidence {
    /// The cause has fewer distinct values, as what is set or born with has.
    pub fewer_values: f64,
    /// The effect has a point mass, as outcomes have at none.
    pub heap: f64,
    /// The cause fills a few levels evenly, as a designed factor does.
    pub even_levels: f64,
    /// The cause has fewer missing values, as earlier measurements have.
    pub fewer_gaps: f64,
    /// This way fits better, for each row.
    pub lead: f64,
    /// The cause and another are related once the effect is known, for each row.
    pub collider: f64,
    /// The score difference over all rows, as far as it survives a change of scale.
    pub exact_lead: f64,
    /// The collider's evidence over all rows.
    pub exact_collider: f64,
    /// The whole graph fits worse with this edge turned round.
    pub exact_graph: f64,
}

/// As `benches/confidence.py` fits them. That of `exact_graph` is held at 1, below what decides an edge, since a chain
/// that fits worse with one edge turned may fit as well with all turned.
const WEIGHTS: Evidence = Evidence {
    fewer_values: 0.47,
    heap: 0.94,
    even_levels: 0.76,
    fewer_gaps: 1.17,
    lead: 0.26,
    collider: 1.28,
    exact_lead: 1.20,
    exact_collider: 0.30,
    exact_graph: 1.0,
};

/// The prior's log odds are held just below those that decide an edge.
const MOST_PRIOR: f64 = 1.7;

impl Evidence {
    /// The log odds from the traits, from the score difference, from a collider, and from the rest of the graph.
    pub(crate) fn parts(&self) -> [f64; 4] {
        let prior = WEIGHTS.fewer_values * self.fewer_values
            + WEIGHTS.heap * self.heap
            + WEIGHTS.even_levels * self.even_levels
            + WEIGHTS.fewer_gaps * self.fewer_gaps;
        [
            prior.clamp(-MOST_PRIOR, MOST_PRIOR),
            WEIGHTS.lead * self.lead + WEIGHTS.exact_lead * self.exact_lead,
            WEIGHTS.collider * self.collider + WEIGHTS.exact_collider * self.exact_collider,
            WEIGHTS.exact_graph * self.exact_graph,
        ]
    }

    /// The log odds that the edge points this way, before any other edge forces it.
    pub fn log_odds(&self) -> f64 {
        self.parts().iter().sum()
    }

    /// That for the other direction.
    pub(crate) fn reversed(self) -> Self {
        Self {
            fewer_values: -self.fewer_values,
            heap: -self.heap,
            even_levels: -self.even_levels,
            fewer_gaps: -self.fewer_gaps,
            lead: -self.lead,
            collider: -self.collider,
            exact_lead: -self.exact_lead,
            exact_collider: -self.exact_collider,
            exact_graph: -self.exact_graph,
        }
    }
}

/// A term to four decimals, since the last digits of a sum depend on the order of the rows.
pub(crate) fn rounded(term: f64) -> f64 {
    (term * 1e4).round() / 1e4
}
