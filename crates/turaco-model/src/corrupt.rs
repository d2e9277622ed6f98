//! Refusing a model that is not sound.

use turaco_core::Error;

/// Fails with the problem unless the condition holds.
macro_rules! require {
    ($condition:expr, $($problem:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::corrupt::corrupt(format!($($problem)+)));
        }
    };
}

pub(crate) use require;

pub(crate) fn corrupt(problem: impl std::fmt::Display) -> Error {
    Error::Model(format!("the model is corrupt: {problem}"))
}

pub(crate) fn finite(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_finite())
}
