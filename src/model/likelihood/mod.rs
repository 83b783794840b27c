//! The likelihoods, one to a file. Each fits a [`Formula`] to the variables that it suits, and turns
//! that fit into a [`Law`].

mod categorical;
mod cells;
mod continuous;
mod glm;
mod ordered;
pub(crate) mod regressed;
mod score;
mod spread;
mod table;

pub(crate) use cells::Cells;
pub(crate) use score::Likelihood;

use super::law::{Given, Numbers, Support};
#[cfg(feature = "serde")]
use crate::data::Schema;
use crate::error::Result;
use crate::features::{Design, Formula, Ties, Transformation};
use crate::score::Family;

/// A variable takes whichever of these suits it and scores best.
pub(super) const LIKELIHOODS: &[fn(&Case) -> Option<Family>] =
    &[continuous::fit, ordered::fit, categorical::fit, table::fit];

/// Parents of a few-valued child are taken as normal scores, which gives no far row much leverage.
pub(crate) const SCALE_FOR_LEVELS: Transformation = Transformation::NormalScores;

/// What a likelihood is asked to fit.
pub(super) struct Case<'a> {
    design: &'a Design,
    formula: &'a Formula,
    /// The child's, if it has a probability for each.
    levels: Option<&'a Ties>,
    /// Those of its parents, if it and they have few values.
    cells: Option<Cells>,
}

impl<'a> Case<'a> {
    fn new(design: &'a Design, formula: &'a Formula) -> Self {
        let levels = design.ties(formula.child);
        Self { design, formula, levels, cells: levels.and_then(|_| Cells::of(design, &formula.parents)) }
    }
}

/// The fit of least score.
pub(crate) fn fit(design: &Design, formula: &Formula) -> Family {
    let best = each_fit(design, formula).into_iter().flatten().reduce(Family::or_cheaper);
    best.unwrap_or_else(|| continuous::of_numbers(design, formula))
}

pub(super) fn each_fit(design: &Design, formula: &Formula) -> Vec<Option<Family>> {
    let case = Case::new(design, formula);
    LIKELIHOODS.iter().map(|fit| fit(&case)).collect()
}

/// The values of a variable that has levels.
fn support(design: &Design, variable: usize) -> Support {
    Support::new(design.recorded(variable), design.ties(variable).map_or(&[][..], |ties| &ties.counts))
}

/// A variable's law given its parents: parameters that follow the parents, and a distribution with those parameters.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub(super) enum Law {
    Continuous(Box<continuous::MeanAndSpread>, Numbers),
    Ordered(glm::Indices, ordered::CutPoints, Support),
    Categorical(glm::Indices, categorical::Classes, Support),
    Table(table::Counts, Support),
    #[cfg_attr(feature = "serde", serde(skip))]
    Regressed(std::sync::Arc<regressed::Regressed>),
}

impl Law {
    pub fn new(design: &Design, family: &Family) -> Self {
        ordered::law(design, family)
            .or_else(|| categorical::law(design, family))
            .or_else(|| table::law(design, family))
            .unwrap_or_else(|| continuous::law(design, family))
    }

    /// The law in each of `rows` rows. A parent with fewer values has each of them in as many consecutive rows as it takes.
    pub fn given(&self, parents: &[impl AsRef<[f64]>], rows: usize) -> Result<Given<'_>> {
        Ok(match self {
            Self::Continuous(parameters, numbers) => Given::new(parameters.at(parents, rows), numbers),
            Self::Ordered(indices, link, support) => Given::new(indices.probabilities(link, parents, rows), support),
            Self::Categorical(indices, link, support) => {
                Given::new(indices.probabilities(link, parents, rows), support)
            }
            Self::Table(counts, support) => Given::new(counts.at(parents, rows), support),
            Self::Regressed(regressed) => regressed.given(parents, rows)?,
        })
    }

    /// Whether one that was read from a file is safe to use for this child, with `parents` parents.
    #[cfg(feature = "serde")]
    pub fn is_valid(&self, schema: &Schema, child: usize, parents: usize) -> bool {
        let suits = |support: &Support| support.is_valid(|value| schema.admits(child, value));
        match self {
            Self::Continuous(parameters, numbers) => {
                parameters.is_valid(parents) && numbers.is_valid() && schema.classes(child).is_none()
            }
            Self::Ordered(indices, link, support) => suits(support) && indices.is_valid(link, parents, support.len()),
            Self::Categorical(indices, link, support) => {
                suits(support) && indices.is_valid(link, parents, support.len())
            }
            Self::Table(counts, support) => suits(support) && counts.is_valid(parents, support.len()),
            Self::Regressed(_) => false,
        }
    }
}
