//! An edge as the page shows it. The picture, the lists and the captions all read from this, and so agree.

use crate::io::at_lags;
use crate::model::{Discovery, Edge, Sign};

/// The width of a stroke that has no fitted edge is that of this strength.
const USUAL_STRENGTH: f64 = 0.2;
/// An edge that is all but sure to be absent is still drawn this opaque.
const LEAST_OPACITY: f64 = 0.2;

/// How an edge is drawn.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Style {
    Decided,
    Given,
    Assumed,
    Undecided,
    Confounded,
    Asked,
    Missing,
    Unsupported,
    Reversed,
}

pub(super) struct Look {
    pub colour: &'static str,
    pub dashes: &'static str,
    pub legend: &'static str,
}

impl Style {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    pub fn look(self) -> Look {
        let (colour, dashes, legend) = match self {
            Self::Decided => ("#4a6491", "none", "decided direction"),
            Self::Given => ("#4a6491", "none", "as you drew it"),
            Self::Assumed => ("#007a56", "none", "direction assumed by the question"),
            Self::Undecided => ("#b5651d", "7 4", "undecided direction"),
            Self::Confounded => ("#8e3b8e", "2 3", "hidden common cause"),
            Self::Asked => ("#007a56", "1 4", "the effect that was asked for"),
            Self::Missing => ("#007a56", "10 3 2 3", "M: missing from your graph"),
            Self::Unsupported => ("#8a8a8a", "3 5", "U: unsupported by the table"),
            Self::Reversed => ("#c8201e", "none", "R: the table has it the other way round"),
        };
        Look { colour, dashes, legend }
    }

    pub fn arrowheads(self) -> usize {
        match self {
            Self::Undecided => 0,
            Self::Confounded => 2,
            _ => 1,
        }
    }
}

pub(super) struct Stroke<'a> {
    pub from: usize,
    pub to: usize,
    pub style: Style,
    pub arrowheads: usize,
    /// Whether it points against its fitted edge.
    pub is_turned: bool,
    /// What was fitted between the two.
    pub edge: Option<&'a Edge>,
    /// The probability of its direction, where the table alone gave that.
    pub confidence: Option<f64>,
    /// What the picture writes on it.
    pub badge: String,
    /// Why it has its style, in a sentence or two.
    pub reason: String,
}

impl<'a> Stroke<'a> {
    pub fn of_edge(from: usize, to: usize, edge: &'a Edge, is_given: bool) -> Self {
        let arrow = if is_given { Style::Given } else { Style::Decided };
        let style = edge.link().pick([arrow, Style::Undecided, Style::Confounded]);
        Self {
            edge: Some(edge),
            confidence: (!is_given).then_some(edge.confidence),
            badge: format!("{} {}", edge.sign.symbol(), at_lags(&edge.lags)).trim_end().to_owned(),
            ..Self::new(from, to, style, if is_given { "As you drew it.".to_owned() } else { edge.explanation() })
        }
    }

    pub fn new(from: usize, to: usize, style: Style, reason: String) -> Self {
        let (arrowheads, badge) = (style.arrowheads(), "?".to_owned());
        Self { from, to, style, arrowheads, is_turned: false, edge: None, confidence: None, badge, reason }
    }

    pub fn strength(&self) -> f64 {
        self.edge.map_or(USUAL_STRENGTH, |edge| edge.strength)
    }

    /// What the page's filter goes by. It hides only what has a confidence.
    pub fn filtered_by(&self) -> String {
        format!("{:.4}", self.confidence.unwrap_or(1.0))
    }

    /// The shares of the bootstrap's draws that have it this way round, and the other.
    pub fn frequencies(&self) -> Option<[f64; 2]> {
        let (fitted, reverse) = (self.edge?.frequency?, self.edge?.reverse_frequency.unwrap_or(0.0));
        Some(if self.is_turned { [reverse, fitted] } else { [fitted, reverse] })
    }

    /// It falls with the edge's support, or with the share of the bootstrap's draws that have it either way round,
    /// whichever is less. So an edge that may not exist looks weaker.
    pub fn opacity(&self) -> f64 {
        let share = self.frequencies().map_or(1.0, |[this_way, reversed]| this_way + reversed);
        let support = self.edge.map_or(1.0, |edge| edge.support).min(share).clamp(0.0, 1.0);
        (100.0 * (LEAST_OPACITY + (1.0 - LEAST_OPACITY) * support)).round() / 100.0
    }

    /// Whether the page takes it for a cause and its effect.
    pub fn is_arrow(&self) -> bool {
        matches!(self.style, Style::Decided | Style::Given | Style::Assumed | Style::Asked)
    }

    pub fn arrow(&self) -> char {
        ['—', '→', '↔'][self.arrowheads]
    }

    /// Its sign in words, which speak of a cause only if it is an arrow.
    pub fn sign_in_words(&self, found: &Discovery) -> String {
        let Some(edge) = self.edge else { return String::new() };
        let words = match (edge.sign, self.is_arrow()) {
            (Sign::Positive, true) => "the direct effect raises it",
            (Sign::Negative, true) => "the direct effect lowers it",
            (Sign::Positive, false) => "they rise together",
            (Sign::Negative, false) => "one falls as the other rises",
            _ => "no one sign",
        };
        found.meaning(edge).unwrap_or_else(|| words.to_owned())
    }

    /// What follows the name of its other end in a variable's list.
    pub fn brief(&self, found: &Discovery) -> String {
        match (self.style, self.edge.and_then(|edge| found.meaning(edge))) {
            (Style::Asked, _) => "(asked for; the graph has no such arrow)".to_owned(),
            (Style::Missing | Style::Unsupported | Style::Reversed, _) => format!("({})", self.style),
            (Style::Assumed, Some(meaning)) => format!("({meaning}; assumed)"),
            (Style::Assumed, None) => format!("{} (assumed)", self.badge),
            (_, Some(meaning)) => format!("({meaning})"),
            (_, None) => self.badge.clone(),
        }
    }

    /// All of it, for a reader who points at it.
    pub fn title(&self, found: &Discovery) -> String {
        let names = found.variables();
        let mut title = format!("{} {} {}: {}", names[self.from], self.arrow(), names[self.to], self.style);
        if let Some(edge) = self.edge {
            title += &format!("; {}; strength {:.3}", self.sign_in_words(found), edge.strength);
        }
        if let Some((edge, confidence)) = self.edge.zip(self.confidence) {
            title += &format!("; support {:.2}; confidence {confidence:.2}", edge.support);
        }
        format!("{title}. {}", self.reason)
    }
}
