//! How an imported shader function is called, so that an exported one can take its place.

use serde::{Deserialize, Serialize};

/// The program's outputs are the scalars of the result, then those of each `out` and `inout` parameter, each in the
/// order of [`Type::scalars`]. Integers and booleans are numbers in the program; true is 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub language: ShaderLanguage,
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub result: Option<Type>,
    /// Where each of the program's inputs is read from, in order.
    pub inputs: Vec<Access>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ShaderLanguage {
    Glsl,
    Wgsl,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// For a WGSL pointer, the type that it points to.
    pub ty: Type,
    pub passing: Passing,
}

/// In WGSL, all but `In` are `ptr<function, T>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Passing {
    In,
    Out,
    InOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ScalarType {
    Float,
    Int,
    Uint,
    Bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Type {
    Scalar(ScalarType),
    Vector(ScalarType, usize),
    Matrix { columns: usize, rows: usize },
    Array(Box<Type>, usize),
    Struct { name: String, members: Vec<(String, Type)> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    Member(String),
    /// Into a vector, an array, or the columns of a matrix.
    Index(usize),
}

/// One scalar of a parameter or of a global variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Access {
    pub root: Root,
    pub steps: Vec<Step>,
    pub scalar: ScalarType,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Root {
    /// A position in [`Signature::parameters`].
    Parameter(usize),
    /// A uniform or a stage input, by the name that the user's shader declares.
    Global(String),
}

impl Type {
    /// The type's direct parts, each with the step that leads to it. A scalar has none.
    pub fn parts(&self) -> Vec<(Step, Self)> {
        let indexed = |count: usize, part: Self| (0..count).map(|index| (Step::Index(index), part.clone())).collect();
        match self {
            Self::Scalar(_) => Vec::new(),
            Self::Vector(scalar, count) => indexed(*count, Self::Scalar(*scalar)),
            Self::Matrix { columns, rows } => indexed(*columns, Self::Vector(ScalarType::Float, *rows)),
            Self::Array(element, count) => indexed(*count, (**element).clone()),
            Self::Struct { members, .. } => {
                members.iter().map(|(name, member)| (Step::Member(name.clone()), member.clone())).collect()
            }
        }
    }

    /// Every scalar in the type, with the steps that lead to it. A matrix goes column by column.
    pub fn scalars(&self) -> Vec<(Vec<Step>, ScalarType)> {
        if let Self::Scalar(scalar) = self {
            return vec![(Vec::new(), *scalar)];
        }
        let within = |(step, part): (Step, Self)| {
            part.scalars().into_iter().map(move |(steps, scalar)| ([vec![step.clone()], steps].concat(), scalar))
        };
        self.parts().into_iter().flat_map(within).collect()
    }
}

/// `.member` or `[index]`, as both languages write it.
impl std::fmt::Display for Step {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Member(name) => write!(formatter, ".{name}"),
            Self::Index(index) => write!(formatter, "[{index}]"),
        }
    }
}
