//! Options that go by a name.

/// Gives an option's type its `NAMES`, and `Display` and `FromStr` by those.
macro_rules! named_options {
    ($option:ty, $what:literal: $first:ident = $first_name:literal $(, $variant:ident = $name:literal)*) => {
        impl $option {
            /// The names by which its values parse and print.
            pub const NAMES: &'static [&'static str] = &[$first_name $(, $name)*];
        }

        impl std::str::FromStr for $option {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                match &text.trim().to_lowercase().replace('_', "-")[..] {
                    $first_name => Ok(Self::$first),
                    $($name => Ok(Self::$variant),)*
                    _ => Err($crate::Error::InvalidOption {
                        option: $what,
                        value: format!("{text:?}"),
                        expected: concat!("one of ", $first_name $(, ", ", $name)*),
                    }),
                }
            }
        }

        impl std::fmt::Display for $option {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let names = [(matches!(self, Self::$first), $first_name) $(, (matches!(self, Self::$variant), $name))*];
                f.pad(names.iter().find(|(is_it, _)| *is_it).map_or("custom", |(_, name)| name))
            }
        }
    };
}

pub(crate) use named_options;
