//! How a compiled function is called, in standard C types, so that an exported one can take its place.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The inputs are the scalars of each input parameter, in order. The outputs are the result, and then the scalars of
/// each output parameter. An array's scalars come in the order in which they lie in memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CSignature {
    /// The function's name.
    pub name: String,
    /// Whether only its own file can call it, since it is `static` or `inline`.
    pub is_static: bool,
    /// Nothing for `void`.
    pub result: Option<CType>,
    /// In the order of the call.
    pub parameters: Vec<CParameter>,
}

/// One parameter of a [`CSignature`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CParameter {
    /// Its name in the source.
    pub name: String,
    /// For a pointer or an array, the type of its scalars.
    pub ty: CType,
    /// How it is passed, which tells inputs from outputs.
    pub passing: CPassing,
    /// The lengths of an array, outermost first. Empty for a value, and for a pointer to one scalar.
    pub shape: Vec<usize>,
}

/// How a [`CParameter`] is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CPassing {
    /// An input, by value.
    Value,
    /// Inputs, behind a `const` pointer or array.
    ConstPointer,
    /// Outputs, behind a pointer or array.
    Pointer,
}

/// An arithmetic type of C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum CType {
    Double,
    Float,
    LongDouble,
    Bool,
    Char,
    SignedChar,
    UnsignedChar,
    Short,
    UnsignedShort,
    Int,
    Unsigned,
    Long,
    UnsignedLong,
    LongLong,
    UnsignedLongLong,
}

impl CType {
    /// Each type, with how C99 spells it when no header is included.
    pub const ALL: [(Self, &str); 15] = [
        (Self::Double, "double"),
        (Self::Float, "float"),
        (Self::LongDouble, "long double"),
        (Self::Bool, "_Bool"),
        (Self::Char, "char"),
        (Self::SignedChar, "signed char"),
        (Self::UnsignedChar, "unsigned char"),
        (Self::Short, "short"),
        (Self::UnsignedShort, "unsigned short"),
        (Self::Int, "int"),
        (Self::Unsigned, "unsigned"),
        (Self::Long, "long"),
        (Self::UnsignedLong, "unsigned long"),
        (Self::LongLong, "long long"),
        (Self::UnsignedLongLong, "unsigned long long"),
    ];

    /// Whether its values are whole numbers.
    pub fn is_integer(self) -> bool {
        !matches!(self, Self::Double | Self::Float | Self::LongDouble)
    }
}

impl fmt::Display for CType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(Self::ALL[*self as usize].1)
    }
}

/// One number that a function takes or gives.
#[derive(Clone, Debug, PartialEq)]
pub struct CScalar {
    /// The name of its column, such as `x` or `v[1]`.
    pub name: String,
    /// A C expression for it within the function, such as `x`, `*y` or `v[1]`. Nothing for the result.
    pub place: Option<String>,
    /// Its type.
    pub ty: CType,
}

impl CParameter {
    /// How many scalars it holds.
    pub fn count(&self) -> usize {
        self.shape.iter().fold(1, |count, &length| count.saturating_mul(length))
    }

    /// Its scalars, in the order in which they lie in memory.
    pub fn scalars(&self) -> Vec<CScalar> {
        let names = self.shape.iter().fold(vec![self.name.clone()], |names, &length| {
            names.iter().flat_map(|name| (0..length).map(move |index| format!("{name}[{index}]"))).collect()
        });
        let star = if self.passing != CPassing::Value && self.shape.is_empty() { "*" } else { "" };
        names.into_iter().map(|name| CScalar { place: Some(format!("{star}{name}")), name, ty: self.ty }).collect()
    }
}

/// As it is declared: `double x`, `const float *y` or `double v[3]`.
impl fmt::Display for CParameter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let qualifier = if self.passing == CPassing::ConstPointer { "const " } else { "" };
        let star = if self.passing != CPassing::Value && self.shape.is_empty() { "*" } else { "" };
        write!(formatter, "{qualifier}{} {star}{}", self.ty, self.name)?;
        self.shape.iter().try_for_each(|length| write!(formatter, "[{length}]"))
    }
}

impl CSignature {
    /// One for each input column.
    pub fn inputs(&self) -> Vec<CScalar> {
        self.parameters.iter().filter(|each| each.passing != CPassing::Pointer).flat_map(CParameter::scalars).collect()
    }

    /// One for each output column. The result has the function's name.
    pub fn outputs(&self) -> Vec<CScalar> {
        let is_taken = self.parameters.iter().any(|parameter| parameter.name == self.name);
        let name = format!("{}{}", self.name, if is_taken { "_out" } else { "" });
        let written = self.parameters.iter().filter(|parameter| parameter.passing == CPassing::Pointer);
        let result = self.result.map(|ty| CScalar { name, place: None, ty });
        result.into_iter().chain(written.flat_map(CParameter::scalars)).collect()
    }

    /// The declaration of a function that is called `name` and has this signature, without `static` or a semicolon.
    pub fn prototype(&self, name: &str) -> String {
        let parameters: Vec<String> = self.parameters.iter().map(ToString::to_string).collect();
        format!("{} {name}({})", self.result.map_or("void".into(), |ty| ty.to_string()), parameters.join(", "))
    }

    /// Whether it has so many inputs and outputs, and only names that can be written into C. Ask this of one from a
    /// file before anything else.
    pub fn is_sound(&self, inputs: usize, outputs: usize) -> bool {
        let is_name = |name: &str| {
            name.starts_with(|letter: char| !letter.is_numeric())
                && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        };
        let count = |is_output: bool| {
            let parameters = self.parameters.iter().filter(|each| (each.passing == CPassing::Pointer) == is_output);
            parameters.fold(0, |count: usize, parameter| count.saturating_add(parameter.count()))
        };
        let is_shaped =
            |each: &CParameter| each.count() > 0 && (each.passing != CPassing::Value || each.shape.is_empty());
        is_name(&self.name)
            && self.parameters.iter().all(|parameter| is_name(&parameter.name) && is_shaped(parameter))
            && (count(false), count(true).saturating_add(self.result.iter().count())) == (inputs, outputs)
    }
}
