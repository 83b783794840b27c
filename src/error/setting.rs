//! The identity of an option, which each front end spells in its own way.

use std::fmt;

/// An option that an error or a warning names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the method of that name")]
pub enum Setting {
    AllowSlow,
    Among,
    Before,
    Bootstrap,
    By,
    Categorical,
    Dates,
    Decimal,
    Encoding,
    Eta,
    Event,
    Exclude,
    First,
    From,
    Group,
    Header,
    Horizon,
    Intervened,
    KeepOutliers,
    Lags,
    Last,
    Mended,
    Missing,
    MissingCode,
    NoDefaultMissing,
    Noise,
    Ordinal,
    Penalty,
    Sheet,
    Through,
    Time,
    To,
    Weights,
}

impl Setting {
    /// The name of the library's method, such as `keep_outliers`.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// How a front end writes an option, alone or with a value. The value of [`Setting::Before`] has a name on each line.
///
/// ```
/// use npvar::error::{Spell, Spelling};
///
/// let flags = Spelling(|setting, _| format!("--{}", setting.name()));
/// let error = npvar::Npvar::default().eta(0.0).fit(&npvar::simulate::Simulation::chain(2).sample(50)?.data).unwrap_err();
/// assert!(error.to_string().starts_with("`eta` is 0") && error.spelled(flags).starts_with("--eta is 0"));
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Spelling(pub fn(Setting, Option<&str>) -> String);

/// The library's own, which names its methods.
impl Default for Spelling {
    fn default() -> Self {
        Self(|setting, value| match value {
            Some(names) if setting == Setting::Before => format!("`before` set to {:?}", Vec::from_iter(names.lines())),
            Some(value) => format!("`{}` set to {value}", setting.name()),
            None => format!("`{}`", setting.name()),
        })
    }
}

impl Spelling {
    pub(crate) fn of(self, setting: Setting) -> String {
        self.0(setting, None)
    }

    pub(crate) fn with(self, setting: Setting, value: &str) -> String {
        self.0(setting, Some(value))
    }
}

/// A message that may name options. It prints with the default [`Spelling`].
pub trait Spell: fmt::Display {
    /// The message, with each option as a front end writes it.
    fn spelled(&self, spelling: Spelling) -> String;
}
