//! The Rust types that a table's cells may have.

/// A number of any primitive type, or a `bool` as 1 or 0. `None` and NaN are missing values.
pub trait Number {
    /// The nearest `f64`. For an `f32`, it is that of the shortest decimal that it stands for, so 0.1 stays 0.1.
    fn to_f64(&self) -> f64;
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Number for $number {
            fn to_f64(&self) -> f64 {
                *self as f64
            }
        }

        impl From<$number> for super::Value {
            fn from(number: $number) -> Self {
                Self::Number(number.to_f64())
            }
        }
    )*};
}

numbers!(f64, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);

impl Number for f32 {
    fn to_f64(&self) -> f64 {
        let exact = f64::from(*self);
        if !self.is_normal() || self.fract() == 0.0 {
            return exact;
        }
        // Every decimal of six significant digits survives in an `f32`, and nine tell any two apart.
        let mut scale = 10f64.powi(5 - exact.abs().log10().floor() as i32);
        for _digits in 6..=9 {
            let rounded = (exact * scale).round_ties_even() / scale;
            if rounded as f32 == *self {
                return rounded;
            }
            scale *= 10.0;
        }
        exact
    }
}

impl From<f32> for super::Value {
    fn from(number: f32) -> Self {
        Self::Number(number.to_f64())
    }
}

impl Number for bool {
    fn to_f64(&self) -> f64 {
        f64::from(*self)
    }
}

impl<T: Number> Number for Option<T> {
    fn to_f64(&self) -> f64 {
        self.as_ref().map_or(f64::NAN, T::to_f64)
    }
}

impl<T: Number> Number for &T {
    fn to_f64(&self) -> f64 {
        T::to_f64(self)
    }
}

/// A category's name: any text, or an `Option` of it. `None` and empty text are missing values.
///
/// The compiler infers `Form`, which only keeps the implementations apart.
pub trait Label<Form> {
    /// The text.
    fn text(&self) -> &str;
}

impl<T: AsRef<str>> Label<()> for T {
    fn text(&self) -> &str {
        self.as_ref()
    }
}

impl<T: AsRef<str>> Label<Option<()>> for Option<T> {
    fn text(&self) -> &str {
        self.as_ref().map_or("", T::as_ref)
    }
}

impl<T: AsRef<str>> Label<Option<()>> for &Option<T> {
    fn text(&self) -> &str {
        self.as_ref().map_or("", T::as_ref)
    }
}

impl Label<bool> for bool {
    fn text(&self) -> &str {
        if *self { "true" } else { "false" }
    }
}
