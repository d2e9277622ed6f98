//! One way in which a function might be written.

use std::sync::Arc;

use turaco_model::Link;

use super::features::Features;

#[derive(Clone, Debug)]
pub(super) struct Hypothesis {
    pub name: String,
    pub features: Arc<Features>,
    /// From the sum of the terms to the output. `Exp` serves for either sign.
    pub link: Link,
    /// Something if it does not come from a program's shape.
    pub structure: Option<Arc<Structure>>,
    /// Whether it reads the program's own value of the output.
    pub reads_program: bool,
}

impl Hypothesis {
    pub fn describe(&self) -> String {
        let prefix = match self.link {
            Link::Identity => "",
            Link::Exp | Link::NegativeExp => "log ",
            Link::Square => "root of ",
            Link::Root => "square of ",
        };
        format!("{prefix}{}", self.name)
    }
}

/// Variables, each with its exponent.
pub(super) type Product = Vec<(usize, f64)>;

/// A polynomial of the first degree in each of `linear`, times a smooth function of `smooth`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Part {
    pub linear: Vec<usize>,
    pub smooth: Vec<Product>,
    /// Expected to be absent, unless the labels say otherwise.
    pub optional: bool,
}

/// A sum of parts.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Structure {
    pub parts: Vec<Part>,
    /// For each variable, whether it is read on a logarithmic axis.
    pub logarithmic: Vec<bool>,
}

impl Part {
    pub fn smooth(variables: &[usize]) -> Self {
        Self { smooth: variables.iter().map(|&variable| vec![(variable, 1.0)]).collect(), ..Self::default() }
    }

    pub fn linear(variable: usize) -> Self {
        Self { linear: vec![variable], ..Self::default() }
    }

    pub fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    pub fn variables(&self) -> impl Iterator<Item = usize> {
        self.smooth.iter().flatten().map(|factor| factor.0).chain(self.linear.iter().copied())
    }
}
