//! What a graph and the knowledge say may be adjusted for.

use super::Method;
use super::terms::Terms;
use crate::data::{Kind, LeftOut};
use crate::error::{Error, Result, Setting, check_option};
use crate::graph::{Knowledge, Link, MixedGraph, are_separated, children_of, directed, reach};

/// A graph whose nodes are the table's columns, and then hidden variables.
pub(super) struct Diagram<'a> {
    pub terms: &'a Terms<'a>,
    pub method: Method,
    /// With the undecided edges pointing their likelier way. A confounded edge is a hidden parent of its ends.
    parents: Vec<Vec<usize>>,
    undecided: Vec<(usize, usize)>,
    /// Whether a person drew it. An edge that it lacks is then known to be absent, and not only too weak to find.
    pub is_drawn: bool,
    /// The columns that can be adjusted for, unless the graph has them downstream.
    usable: Vec<usize>,
    /// The columns that are known to come before the cause, and those known to come after it or the outcome.
    earlier: Vec<usize>,
    later: Vec<usize>,
    selected: Vec<usize>,
    /// The hidden and the selected variables, in words.
    pub hidden: Vec<String>,
}

/// What to adjust for, under one way of deciding which of the cause's neighbours come before it.
#[derive(Clone, Default)]
pub(super) struct Plan {
    pub before: Vec<usize>,
    pub needed: Vec<usize>,
    /// These are needed unless the table shows them to be instruments.
    pub likely: Vec<usize>,
    /// These are needed only if the table shows them to matter. A sparse graph leaves out weak confounders, which add up.
    pub optional: Vec<usize>,
    /// These act on the outcome only through the cause, as the graph is drawn.
    pub instruments: Vec<usize>,
}

impl Plan {
    pub fn columns(&self) -> Vec<usize> {
        [&self.needed[..], &self.likely, &self.optional].concat()
    }
}

/// The columns that are neither the question's own nor recodings of its cause, and that may hold a confounder.
fn usable_columns(terms: &Terms, is_named: impl Fn(usize) -> bool) -> Vec<usize> {
    let is_usable = |&column: &usize| match terms.table.described(column).left_out {
        None | Some(LeftOut::TooManyLabels) => true,
        Some(LeftOut::Identifier) => terms.levels(column).kind == Kind::Number && is_named(column),
        Some(_) => false,
    };
    let own = [Some(terms.cause), Some(terms.outcome), terms.through, terms.weights];
    (0..terms.table.ncols())
        .filter(|column| !own.contains(&Some(*column)) && !terms.copies.contains(column))
        .filter(is_usable)
        .collect()
}

impl<'a> Diagram<'a> {
    /// With no edges, and what the knowledge says of the order.
    fn empty(terms: &'a Terms, knowledge: &Knowledge, graph: Option<&MixedGraph>) -> Self {
        let (names, is_drawn) = (&terms.table.names, graph.is_some_and(|graph| !graph.leans));
        let precedes = |a: usize, b: usize| knowledge.precedes(&names[a], &names[b]);
        // An identifier is not adjusted for only because the cause is known to come late.
        let is_named = |column: usize| match graph.filter(|_| is_drawn) {
            Some(graph) => graph.names.index_of(&names[column]).is_some(),
            None => precedes(column, terms.cause) && !knowledge.precedes("", &names[terms.cause]),
        };
        let mut usable = usable_columns(terms, is_named);
        usable.retain(|&column| !is_drawn || is_named(column));
        usable.retain(|&column| graph.is_none_or(|graph| !graph.latent.contains(&names[column])));
        let is_later = |&column: &usize| precedes(terms.cause, column) || precedes(terms.outcome, column);
        Self {
            terms,
            method: if graph.is_some() { Method::Adjustment } else { Method::Order },
            parents: vec![Vec::new(); names.len()],
            undecided: Vec::new(),
            is_drawn,
            earlier: usable
                .iter()
                .copied()
                .filter(|&column| precedes(column, terms.cause) || Some(column) == terms.by)
                .collect(),
            later: usable.iter().copied().filter(is_later).collect(),
            usable,
            selected: Vec::new(),
            hidden: Vec::new(),
        }
    }

    /// If the knowledge puts the outcome after the cause and each other column on one side of it, no graph is needed.
    pub fn of_order(terms: &'a Terms, knowledge: &Knowledge) -> Option<Self> {
        let mut diagram = Self::empty(terms, knowledge, None);
        let is_settled =
            diagram.usable.iter().all(|column| diagram.earlier.contains(column) || diagram.later.contains(column));
        diagram.parents[terms.cause].clone_from(&diagram.earlier);
        diagram.parents[terms.outcome] = [&diagram.later[..], &[terms.cause]].concat();
        diagram.parents[terms.outcome]
            .retain(|&column| !knowledge.precedes(&terms.question.outcome, &terms.table.names[column]));
        diagram.later.iter().for_each(|&column| diagram.parents[column].push(terms.cause));
        (is_settled && terms.through.is_none() && knowledge.precedes(&terms.question.cause, &terms.question.outcome))
            .then_some(diagram)
    }

    pub fn of_graph(terms: &'a Terms, knowledge: &Knowledge, graph: &MixedGraph) -> Result<Self> {
        let (mut diagram, names) = (Self::empty(terms, knowledge, Some(graph)), &terms.table.names);
        for column in [Some(terms.cause), Some(terms.outcome), terms.through].into_iter().flatten() {
            if graph.names.index_of(&names[column]).is_none() || graph.latent.contains(&names[column]) {
                return Err(Error::MissingName { name: terms.name(column), from: "the graph's measured variables" });
            }
        }
        let node = |k: usize| names.index_of(&graph.names[k]).unwrap_or(names.len() + k);
        let (mut links, mut confounded) = (Vec::new(), Vec::new());
        for (a, b, link) in graph.links.iter().map(|&(a, b, link)| (node(a), node(b), link)) {
            let is_asked = [(a, b), (b, a)].contains(&(terms.cause, terms.outcome));
            let precedes = |a: usize, b: usize| a.max(b) < names.len() && knowledge.precedes(&names[a], &names[b]);
            match link {
                // A learned edge that seems confounded may still be an effect, either way.
                Link::Confounded if diagram.is_drawn || is_asked => confounded.push((a, b)),
                Link::Directed => links.push((a, b, link)),
                _ if is_asked => links.push((terms.cause, terms.outcome, Link::Directed)),
                _ if precedes(a, b) => links.push((a, b, Link::Directed)),
                _ if precedes(b, a) => links.push((b, a, Link::Directed)),
                _ => links.push((a, b, Link::Undecided)),
            }
        }
        // A column with too many labels to be a variable has no edges, and may have any.
        for &column in diagram
            .usable
            .iter()
            .filter(|&&column| graph.names.index_of(&names[column]).is_none() && !diagram.later.contains(&column))
        {
            links.push((
                column,
                terms.cause,
                if diagram.earlier.contains(&column) { Link::Directed } else { Link::Undecided },
            ));
            links.push((column, terms.outcome, Link::Directed));
        }
        diagram.undecided =
            links.iter().filter(|link| link.2 == Link::Undecided).map(|link| (link.0, link.1)).collect();
        diagram.parents = directed(names.len() + graph.names.len(), &links, graph.leans);
        diagram.selected = graph.selected.iter().filter_map(|name| graph.names.index_of(name)).map(node).collect();
        diagram.hidden = graph
            .names
            .iter()
            .filter(|name| graph.latent.contains(name) || graph.selected.contains(name))
            .cloned()
            .collect();
        for (a, b) in confounded {
            let name = |v: usize| if v < names.len() { &names[v] } else { &graph.names[v - names.len()] };
            diagram.hidden.push(format!("{} <-> {}", name(a), name(b)));
            let hidden = diagram.parents.len();
            diagram.parents.push(Vec::new());
            [a, b].into_iter().for_each(|end| diagram.parents[end].push(hidden));
        }
        Ok(diagram)
    }

    fn is_undecided(&self, a: usize, b: usize) -> bool {
        self.undecided.contains(&(a, b)) || self.undecided.contains(&(b, a))
    }

    /// Whether decided edges lead from one variable to another.
    pub fn surely_leads(&self, from: usize, to: usize) -> bool {
        let decided = |(child, parents): (usize, &Vec<usize>)| {
            parents.iter().copied().filter(|&parent| !self.is_undecided(parent, child)).collect()
        };
        reach(&self.parents.iter().enumerate().map(decided).collect::<Vec<_>>(), [to])[from]
    }

    pub fn has_path(&self) -> bool {
        reach(&self.parents, [self.terms.outcome])[self.terms.cause]
    }

    /// Refuses subgroups that the cause moves, and a mediator that comes before it.
    pub fn check_parts(&self) -> Result<()> {
        let (terms, quoted) = (self.terms, |column: usize| format!("{:?}", self.terms.name(column)));
        if let Some(by) = terms.by {
            let is_moved =
                self.later.contains(&by) || [terms.cause, terms.outcome].iter().any(|&end| self.surely_leads(end, by));
            check_option(!is_moved, Setting::By, quoted(by), "a variable that the cause does not move")?;
        }
        let Some(through) = terms.through else { return Ok(()) };
        let is_between = !self.surely_leads(through, terms.cause) && !self.surely_leads(terms.outcome, through);
        check_option(is_between, Setting::Through, quoted(through), "a variable between the cause and the outcome")
    }

    /// The outcome, and the variables on the way to it.
    pub fn on_the_way(&self) -> Vec<usize> {
        let (below, above) =
            (reach(&children_of(&self.parents), [self.terms.cause]), reach(&self.parents, [self.terms.outcome]));
        (0..self.terms.table.ncols())
            .filter(|&v| v == self.terms.outcome || (v != self.terms.cause && below[v] && above[v]))
            .collect()
    }

    /// The variables that may come before the cause or after it: its undecided neighbours. In a learned graph those of
    /// the outcome count too, since a confounder's edge to the cause can cancel against the path through the outcome.
    pub fn in_doubt(&self) -> Vec<usize> {
        let &Terms { cause, outcome, .. } = self.terms;
        let is_loose = |v: usize| {
            !self.is_drawn
                && self.is_undecided(v, outcome)
                && !self.surely_leads(v, cause)
                && !self.surely_leads(cause, v)
        };
        let is_open = |v: &usize| !self.earlier.contains(v) && !self.later.contains(v);
        self.usable.iter().copied().filter(is_open).filter(|&v| self.is_undecided(v, cause) || is_loose(v)).collect()
    }

    /// Those of them that more likely come before it. What follows from the outcome cannot.
    pub fn likely_before(&self) -> Vec<usize> {
        let is_downstream = reach(&children_of(&self.parents), [self.terms.cause, self.terms.outcome]);
        self.in_doubt().into_iter().filter(|&v| !is_downstream[v]).collect()
    }

    /// Each node's parents, when of the variables in doubt these come before the cause.
    fn oriented(&self, before: &[usize]) -> Vec<Vec<usize>> {
        let (cause, mut parents) = (self.terms.cause, self.parents.clone());
        let in_doubt = self.in_doubt();
        for v in (0..parents.len()).filter(|&v| self.is_undecided(v, cause) || in_doubt.contains(&v)) {
            let (from, to) = if before.contains(&v) || self.earlier.contains(&v) { (v, cause) } else { (cause, v) };
            parents[from].retain(|&parent| parent != to);
            parents[to].push(from);
        }
        // Nothing that comes before the cause follows from the outcome.
        let is_before = reach(&without_edges_from(&parents, self.terms.outcome), [cause]);
        (0..parents.len())
            .filter(|&v| is_before[v])
            .for_each(|v| parents[v].retain(|&parent| parent != self.terms.outcome));
        parents
    }

    /// The usable columns that are not downstream of the cause or the outcome. Unless the edges point their likelier
    /// way, any undecided one may lead downstream.
    fn not_downstream(&self, parents: &[Vec<usize>], is_likeliest: bool) -> Vec<usize> {
        let (terms, mut next) = (self.terms, children_of(parents));
        for &(a, b) in self.undecided.iter().filter(|_| !is_likeliest) {
            next[a].push(b);
            next[b].push(a);
        }
        let is_before = |v: &usize| parents[terms.cause].contains(v) || self.earlier.contains(v);
        next.iter_mut().for_each(|next| next.retain(|v| !is_before(v)));
        let starts = [terms.cause, terms.outcome]
            .into_iter()
            .chain(terms.through)
            .chain(self.later.iter().copied().filter(|v| !is_before(v)));
        let is_downstream = reach(&next, starts);
        self.usable.iter().copied().filter(|&v| !is_downstream[v]).collect()
    }

    /// The back-door criterion (Pearl, 1993). If the cause moves the selection of the rows, the outcome must not.
    fn is_valid(&self, parents: &[Vec<usize>], adjusted: &[usize]) -> bool {
        let (&Terms { cause, outcome, .. }, given) = (self.terms, [adjusted, &self.selected].concat());
        let is_ignorable = |&s: &usize| {
            !reach(parents, [s])[cause] || are_separated(parents, s, outcome, &[adjusted, &[cause]].concat())
        };
        are_separated(&without_edges_from(parents, cause), cause, outcome, &given)
            && self.selected.iter().all(is_ignorable)
    }

    /// `None` if no adjustment is valid.
    pub fn plan(&self, before: &[usize]) -> Option<Plan> {
        let (&Terms { cause, outcome, by, .. }, parents) = (self.terms, self.oriented(before));
        let free = self.not_downstream(&parents, before == self.likely_before());
        let mut plan = Plan { before: before.to_vec(), ..Plan::default() };
        if !self.is_drawn {
            let of_outcome: Vec<usize> = self.on_the_way().iter().flat_map(|&v| parents[v].clone()).chain(by).collect();
            for v in free {
                match (of_outcome.contains(&v), parents[cause].contains(&v)) {
                    (true, _) => plan.needed.push(v),
                    (false, true) => plan.likely.push(v),
                    (false, false) => plan.optional.push(v),
                }
            }
            return self.hidden.is_empty().then_some(plan);
        }
        // If any set is valid, that of all the measured ancestors is (van der Zander, Liśkiewicz and Textor, 2014).
        let is_ancestor = reach(&parents, [cause, outcome].into_iter().chain(by).chain(self.selected.clone()));
        (plan.needed, plan.optional) = free.into_iter().partition(|&v| is_ancestor[v]);
        plan.needed.extend(by.filter(|by| !plan.needed.contains(by)));
        if !self.is_valid(&parents, &plan.needed) {
            return None;
        }
        for v in plan.needed.clone().into_iter().filter(|&v| Some(v) != by) {
            let rest: Vec<usize> = plan.needed.iter().copied().filter(|&other| other != v).collect();
            if are_separated(&parents, v, outcome, &[&rest[..], &self.selected, &[cause]].concat())
                && self.is_valid(&parents, &rest)
            {
                plan.needed = rest;
                plan.instruments.extend(parents[cause].contains(&v).then_some(v));
            }
        }
        if !self.is_valid(&parents, &plan.columns()) {
            plan.optional.clear();
        }
        Some(plan)
    }

    /// Whether the cause and these covariates close every back door from the mediator to the outcome.
    pub fn is_unconfounded(&self, mediator: usize, before: &[usize], adjusted: &[usize]) -> bool {
        let given = [adjusted, &self.selected, &[self.terms.cause]].concat();
        are_separated(&without_edges_from(&self.oriented(before), mediator), mediator, self.terms.outcome, &given)
    }

    /// The measured ancestors of the outcome that the cause does not move, if the graph is firm enough for a method
    /// that rests on the edges it lacks.
    fn background(&self) -> Option<Vec<usize>> {
        let is_ancestor = reach(&self.parents, [self.terms.cause, self.terms.outcome]);
        let background = self.not_downstream(&self.parents, true).into_iter().filter(|&v| is_ancestor[v]);
        (self.is_drawn && self.selected.is_empty() && self.in_doubt().is_empty()).then(|| background.collect())
    }

    /// A variable that is related to the cause, and to the outcome only through it, with the covariates that make it so.
    pub fn instrument(&self) -> Option<(usize, Vec<usize>)> {
        let (&Terms { cause, outcome, .. }, background) = (self.terms, self.background()?);
        let cut = without_edges_from(&self.parents, cause);
        let is_instrument = |z: usize, given: &[usize]| {
            are_separated(&cut, z, outcome, given) && !are_separated(&self.parents, z, cause, given)
        };
        let with_covariates = |z: usize| {
            let others: Vec<usize> = background.iter().copied().filter(|&v| v != z).collect();
            let above =
                |end: usize| others.iter().copied().filter(|&v| reach(&self.parents, [end])[v]).collect::<Vec<_>>();
            [above(cause), others.clone(), above(z), Vec::new()]
                .into_iter()
                .find(|given| is_instrument(z, given))
                .map(|given| (z, given))
        };
        self.not_downstream(&self.parents, true).into_iter().find_map(with_covariates)
    }

    /// A mediator that meets the front-door criterion (Pearl, 1995), with the covariates that make it so.
    pub fn front_door(&self) -> Option<(usize, Vec<usize>)> {
        let (&Terms { cause, outcome, .. }, background) = (self.terms, self.background()?);
        let is_door = |&m: &usize| {
            !reach(&without_edges_from(&self.parents, m), [outcome])[cause]
                && are_separated(&without_edges_from(&self.parents, cause), cause, m, &background)
                && self.is_unconfounded(m, &[], &background)
        };
        self.on_the_way().into_iter().filter(|m| self.usable.contains(m)).find(is_door).map(|m| (m, background.clone()))
    }
}

fn without_edges_from(parents: &[Vec<usize>], from: usize) -> Vec<Vec<usize>> {
    parents.iter().map(|parents| parents.iter().copied().filter(|&parent| parent != from).collect()).collect()
}
