//! Why an edge's direction is decided, or is not.

/// Why an edge's direction is decided, or what it lacks. It prints as one fixed word, and
/// [`Reason::explain`] gives a sentence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Reason {
    /// Decided by background knowledge.
    Knowledge,
    /// Decided since the cause acts from an earlier step of a series.
    Time,
    /// Decided by the rows in which an experiment set one end.
    Experiment,
    /// Decided since the effect has another cause that is unrelated to this one: a → c ← b.
    Collider,
    /// Decided by a curve that fits one way only.
    Curve,
    /// Decided by the shape or the spread of the noise.
    Noise,
    /// Decided since the noise variances are equal in this order only.
    Variances,
    /// Decided mostly by the two columns' own values, which are those of a cause and of an effect, with some evidence from the fit.
    Traits,
    /// Decided since the reverse would make a cycle or a new collider with decided edges.
    Forced,
    /// Undecided: the reverse fits about as well.
    Tie,
    /// Undecided: this way is likelier, but not by enough.
    Fragile,
    /// Undecided: the edge often turns round in the bootstrap, or is seldom found.
    Unstable,
    /// Undecided: the edge has too little support, so the two may not be directly joined.
    Unsupported,
    /// Undecided: a hidden common cause explains the edge better.
    Confounded,
    /// Undecided: a series' older past, from before the furthest lag, could explain the edge.
    Lags,
    /// The result was stored without its reasons.
    Unrecorded,
}

impl Reason {
    /// Whether the direction is decided.
    pub fn decides(self) -> bool {
        !matches!(
            self,
            Self::Tie
                | Self::Fragile
                | Self::Unstable
                | Self::Unsupported
                | Self::Confounded
                | Self::Lags
                | Self::Unrecorded
        )
    }

    /// The reason as a plain sentence, for an edge between variables of these names.
    pub fn explain(self, from: &str, to: &str) -> String {
        match self {
            Self::Knowledge => format!("The knowledge that was given puts {from} before {to}."),
            Self::Time => format!("Earlier values of {from} tell of {to}, and nothing acts backwards in time."),
            Self::Experiment => {
                format!("In the experiments, setting {from} moves {to}, or setting {to} leaves {from} alone.")
            }
            Self::Collider => {
                format!("{from} and another cause of {to} look related only once {to} is known, as separate causes do.")
            }
            Self::Curve => format!("{to} is a curve in {from} plus noise, and no such curve fits the other way round."),
            Self::Noise => {
                format!("What {from} leaves unexplained of {to} is plain noise, and the other way round it is not.")
            }
            Self::Variances => {
                format!("The noise variances are equal with {from} before {to}, and not the other way round.")
            }
            Self::Traits => {
                format!("{from} has the values of something set or settled earlier than {to}, and the fit agrees.")
            }
            Self::Forced => format!("If {to} caused {from}, that would contradict edges that are decided."),
            Self::Tie => format!(
                "The table fits about as well if {to} causes {from}. Knowledge or an experiment could decide it."
            ),
            Self::Fragile => format!(
                "This is likelier than {to} causing {from}, but not by enough. Knowledge or an experiment could decide it."
            ),
            Self::Unstable => {
                format!("Other halves of the rows often lack it, or have {to} as the cause. Knowledge could decide it.")
            }
            Self::Unsupported => format!(
                "{from} and {to} are related, but perhaps not directly: the edge is weak, or the graph fits poorly near it."
            ),
            Self::Lags => format!(
                "The older past of a series could explain what joins {from} and {to}. More lags could decide it."
            ),
            Self::Unrecorded => "The stored result does not say why.".to_owned(),
            Self::Confounded => format!(
                "Something outside the table seems to act on both {from} and {to}. Measuring it could decide this."
            ),
        }
    }
}
