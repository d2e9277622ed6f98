//! The shape of a function: a sum of terms, each with the inputs that it has and how it has them.
//!
//! A shape holds no coefficient of the program. A program with other constants has the same shape. The
//! arguments of `unknown` are the exception, since the user gives those as all that is known.

mod angles;
mod describe;
mod sum;
mod term;
mod variables;
mod walk;

pub use describe::{OutputShape, shapes};
pub use term::{Side, Term};
pub use variables::{Extent, Kind, Monomial, Sign, Variable, Variables, WHOLE};
pub use walk::{Reading, Scale, Shape};
