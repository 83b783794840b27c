//! One hidden cause behind a group of columns: a factor, or classes such as pooled populations or stages of a trajectory.

use crate::error::Result;
use crate::features::{Residuals, Transformation};
use crate::graph::{Allowed, Weighted, communities, components};
use crate::model::Likelihood;
use crate::numeric::latent::{HiddenClasses, one_factor};
use crate::numeric::parallel;
use crate::numeric::single::slices;
use crate::score::{Arrangement, DECISIVE, Formula, Score};

/// Three variables fit one factor whatever their correlations are.
const LEAST_MEMBERS: usize = 4;
/// The numbers of classes that are tried, for as long as more fit better.
const CLASSES: [usize; 6] = [2, 3, 5, 8, 13, 21];
/// More classes than this for each of a few columns would follow any curve of one in another.
const MOST_CLASSES_PER_COLUMN: usize = 4;
/// No real factor fits exactly, and enough edges fit anything. A factor that gains this share of what they do, with fewer
/// parameters, is named. Where the edges leave most members' residuals dependent, a factor or classes need only half.
const NEARLY: f64 = 0.85;

/// Some variables, and a hidden cause that competes with the edges among them.
pub(super) struct SharedCause {
    /// Sorted.
    pub members: Vec<usize>,
    /// None for a factor.
    pub classes: Option<usize>,
    /// How far it lowers the members' score, over how far their edges do. It wins if that is above 1.
    pub ratio: f64,
}

impl SharedCause {
    fn new(members: Vec<usize>, classes: Option<usize>, gain: f64, gain_of_edges: f64) -> Self {
        Self { members, classes, ratio: gain / (gain_of_edges.max(0.0) + DECISIVE) }
    }

    fn has(&self, v: usize) -> bool {
        self.members.binary_search(&v).is_ok()
    }

    pub fn wins_over(&self, from: usize, to: usize) -> bool {
        self.ratio > 1.0 && self.has(from) && self.has(to)
    }

    /// `unexplained` has each variable's number of others that its residual depends on.
    pub fn is_worth_naming(&self, graph: &Arrangement, unexplained: &[usize]) -> bool {
        let parents = self.members.iter().flat_map(|&v| graph.families[v].parents());
        let has_many_edges = parents.filter(|&&parent| self.has(parent)).count() > self.members.len();
        let edges_fail = 2 * self.members.iter().filter(|&&v| unexplained[v] > 0).count() > self.members.len();
        self.ratio > 1.0
            || (has_many_edges
                && if edges_fail { self.ratio > 0.5 } else { self.ratio > NEARLY && self.classes.is_none() })
    }
}

/// Both kinds of cause, for each connected part of the graph and for each of its communities.
pub(super) fn find(
    score: &Likelihood,
    graph: &Arrangement,
    allowed: &Allowed,
    edges: &[Weighted],
) -> Result<Vec<SharedCause>> {
    let has_line = |v: usize| score.frame().classes(v).is_none() && !score.study().was_set(v) && !allowed.is_given(v);
    let edges: Vec<Weighted> = edges.iter().copied().filter(|&(from, to, _)| has_line(from) && has_line(to)).collect();
    let mut groups = components(graph.order.len(), &edges);
    groups.extend(communities(graph.order.len(), &edges));
    groups.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
    groups.dedup();
    let rivals = Rivals { score, graph };
    let found =
        parallel::try_map(groups, |group| Ok::<_, crate::Error>([rivals.factor(&group), rivals.classes(&group)?]))?;
    Ok(found.into_iter().flatten().flatten().collect())
}

struct Rivals<'a> {
    score: &'a Likelihood<'a>,
    graph: &'a Arrangement,
}

impl Rivals<'_> {
    /// A member given only its parents outside the group, which both sides keep.
    fn outside(&self, v: usize, members: &[usize], scale: Transformation) -> Formula {
        let parents = self.graph.families[v].parents().iter().copied();
        Formula::new(v, parents.filter(|parent| members.binary_search(parent).is_err()).collect()).on_scale(scale)
    }

    /// What those parents leave of each member, in standard units, and the sum of the members' scores under normal noise.
    fn left_by_outside(&self, members: &[usize], scale: Transformation) -> (Vec<Vec<f32>>, f64) {
        let design = self.score.design(members[0]);
        let fits = members.iter().map(|&v| design.fit(&self.outside(v, members, scale)));
        let standardised = |left: Residuals| left.values.iter().map(|r| r / left.mean_square.sqrt() as f32).collect();
        let (columns, scores): (_, Vec<f64>) =
            fits.map(|fit| (standardised(design.residuals(&fit)), design.gaussian_score(&fit))).unzip();
        (columns, scores.iter().sum())
    }

    /// Those of a group of which a hidden cause explains enough for an edge.
    fn reached(&self, group: &[usize], explained: impl Iterator<Item = f64>) -> Vec<usize> {
        let design = self.score.design(group[0]);
        let least = design.edge_and_slope_penalty() / design.effective_rows();
        group.iter().zip(explained).filter(|&(_, share)| share > least).map(|(&v, _)| v).collect()
    }

    /// Both sides have normal noise, on normal scores.
    fn factor(&self, group: &[usize]) -> Option<SharedCause> {
        let (design, scale) = (self.score.design(group[0]), Transformation::NormalScores);
        let lines: Vec<&[f32]> = group.iter().map(|&v| &design.variable(v, scale).line[..]).collect();
        let loadings = (group.len() >= LEAST_MEMBERS).then(|| one_factor(&lines).0)?;
        let members =
            Some(self.reached(group, loadings.iter().map(|own| own * own))).filter(|own| own.len() >= LEAST_MEMBERS)?;
        let (columns, apart) = self.left_by_outside(&members, scale);
        let gain = design.effective_rows() * one_factor(&slices(&columns)).1
            - members.len() as f64 * design.edge_and_slope_penalty();
        let with_edges = |&v: &usize| {
            design.gaussian_score(
                &design.fit(&Formula::new(v, self.graph.families[v].parents().to_vec()).on_scale(scale)),
            )
        };
        let gain_of_edges = apart - members.iter().map(with_edges).sum::<f64>();
        Some(SharedCause::new(members, None, gain, gain_of_edges))
    }

    /// Classes also explain the columns' own shapes, so they compete with the graph's whole likelihood.
    fn classes(&self, group: &[usize]) -> Result<Option<SharedCause>> {
        let group: Vec<usize> = group.iter().copied().filter(|&v| self.score.levels(v).is_none()).collect();
        if group.len() < 2 {
            return Ok(None);
        }
        let (design, (columns, apart)) =
            (self.score.design(group[0]), self.left_by_outside(&group, Transformation::Recorded));
        let (rows, mut alone) = (design.effective_rows(), 0.0);
        for &v in &group {
            alone += self.score.fit(&self.outside(v, &group, self.graph.families[v].formula.transformation))?.score;
        }
        let with_edges: f64 = group.iter().map(|&v| self.graph.families[v].score).sum();
        let mut best = (f64::NEG_INFINITY, 0, Vec::new());
        let columns = slices(&columns);
        let mut model = HiddenClasses::new(&columns);
        for classes in CLASSES.into_iter().filter(|&classes| classes <= MOST_CLASSES_PER_COLUMN * group.len()) {
            let gain = rows * model.grow_to(classes)
                - ((classes - 1) * (group.len() + 1)) as f64 * rows.ln()
                - group.len() as f64 * design.edge_penalty();
            if gain < best.0 {
                break;
            }
            best = (gain, classes, model.explained());
            // Further classes gain less, so one that is this far behind will not catch up.
            if gain * (1.0 + 6.0 / (classes - 1) as f64) < apart - with_edges {
                break;
            }
        }
        let members = self.reached(&group, best.2.into_iter());
        Ok(Some(SharedCause::new(members, Some(best.1), best.0 + alone - apart, alone - with_edges)))
    }
}
