//! An answer in words. The terminal and the page both show this, and so agree.

use std::fmt;

use super::summary::{Table, aligned, printable};
use crate::error::{Spell, Spelling};

pub(crate) struct Wording {
    pub headlines: Vec<String>,
    /// One that has only its header is not shown.
    pub tables: Vec<Table>,
    /// Why an answer is withheld, what it rests on, and what to do next.
    pub grounds: Vec<String>,
}

/// An answer that can be put in words.
pub(crate) trait Worded {
    /// Its tables are cut to a length that suits a terminal, unless they are to be `whole`.
    fn wording(&self, spelling: Spelling, whole: bool) -> Wording;
}

/// A blank line parts the headlines, each table and the grounds.
impl fmt::Display for Wording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = |sentences: &[String]| sentences.iter().map(|line| printable(line) + "\n").collect();
        let mut paragraphs: Vec<String> = vec![lines(&self.headlines)];
        paragraphs.extend(self.tables.iter().filter(|table| table.len() > 1).map(aligned));
        if !self.grounds.is_empty() {
            paragraphs.push(lines(&self.grounds));
        }
        f.write_str(&paragraphs.join("\n"))
    }
}

macro_rules! print_as_worded {
    ($($answer:ty),*) => {$(
        /// The headline, any table, and the grounds. The diagnostics are left to the caller.
        impl Spell for $answer {
            fn spelled(&self, spelling: Spelling) -> String {
                self.wording(spelling, false).to_string()
            }
        }

        impl fmt::Display for $answer {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.spelled(Spelling::default()))
            }
        }

        #[cfg(feature = "serde")]
        impl $answer {
            /// Its fields as JSON.
            pub fn to_json(&self) -> String {
                super::json::pretty(self)
            }
        }
    )*};
}

print_as_worded!(crate::model::Explanation);
#[cfg(feature = "query")]
print_as_worded!(
    crate::query::Check,
    crate::query::Drivers,
    crate::query::Effect,
    crate::query::ImpulseResponse,
    crate::query::WhatIf
);
