//! The types of GLSL, and which of them convert by themselves.

use std::fmt::{self, Display};
use std::rc::Rc;

use naga::{Scalar, ScalarKind};
use turaco_core::Result;
use turaco_core::program::signature::{ScalarType, Type};

use crate::builder::{Builder, Value};
use crate::shader::ports::scalar_type;

/// Each scalar's name, and the prefix of its vectors. Each but the first converts by itself to those after it.
const SCALARS: [(Scalar, &str, &str); 5] = [
    (Scalar::BOOL, "bool", "b"),
    (Scalar::I32, "int", "i"),
    (Scalar::U32, "uint", "u"),
    (Scalar::F32, "float", ""),
    (Scalar::F64, "double", "d"),
];

#[derive(Clone, PartialEq)]
pub(super) enum Ty {
    Void,
    /// A sampler, an image or a texture, which can only be passed on.
    Opaque,
    Basic(Scalar, Shape),
    Array(Rc<Ty>, usize),
    Struct(Rc<Struct>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Scalar,
    Vector(usize),
    /// Columns and rows.
    Matrix(usize, usize),
}

#[derive(PartialEq)]
pub(super) struct Struct {
    pub name: String,
    pub members: Vec<(String, Ty)>,
}

#[derive(Clone)]
pub(super) struct Typed {
    pub value: Value,
    pub ty: Ty,
}

impl Typed {
    /// A scalar, a vector or a matrix, as the value has it.
    pub fn basic(value: Value, scalar: Scalar) -> Self {
        let shape = match (&value, value.items().first()) {
            (Value::Vector(columns), Some(Value::Vector(rows))) => Shape::Matrix(columns.len(), rows.len()),
            (Value::Vector(items), _) => Shape::Vector(items.len()),
            (Value::Scalar(_), _) => Shape::Scalar,
        };
        Self { value, ty: Ty::Basic(scalar, shape) }
    }
}

fn rank(scalar: Scalar) -> usize {
    SCALARS.iter().position(|(other, ..)| *other == scalar).unwrap_or(0)
}

/// The type to which two scalars convert where they meet.
pub(super) fn common(a: Scalar, b: Scalar) -> Option<Scalar> {
    (a == b || (a != Scalar::BOOL && b != Scalar::BOOL)).then(|| std::cmp::max_by_key(a, b, |it| rank(*it)))
}

impl Ty {
    pub const BOOL: Self = Self::Basic(Scalar::BOOL, Shape::Scalar);

    pub fn built_in(name: &str) -> Option<Self> {
        let size = |digit: &str| ["2", "3", "4"].iter().position(|size| *size == digit).map(|size| size + 2);
        let basic = SCALARS.iter().find_map(|&(scalar, word, prefix)| {
            let shape = match name.strip_prefix(prefix).and_then(|rest| rest.split_at_checked(3)) {
                _ if name == word => Shape::Scalar,
                Some(("vec", length)) => Shape::Vector(size(length)?),
                Some(("mat", sizes)) if scalar.kind == ScalarKind::Float => {
                    let (columns, rows) = sizes.split_once('x').unwrap_or((sizes, sizes));
                    Shape::Matrix(size(columns)?, size(rows)?)
                }
                _ => return None,
            };
            Some(Self::Basic(scalar, shape))
        });
        basic.or((name == "void").then_some(Self::Void)).or_else(|| is_opaque(name).then_some(Self::Opaque))
    }

    pub fn scalar(&self) -> Option<Scalar> {
        if let Self::Basic(scalar, _) = self { Some(*scalar) } else { None }
    }

    /// The type and the number of the items that an index picks from.
    pub fn items(&self) -> Option<(Self, usize)> {
        match *self {
            Self::Basic(scalar, Shape::Vector(length)) => Some((Self::Basic(scalar, Shape::Scalar), length)),
            Self::Basic(scalar, Shape::Matrix(columns, rows)) => {
                Some((Self::Basic(scalar, Shape::Vector(rows)), columns))
            }
            Self::Array(ref item, length) => Some((Self::clone(item), length)),
            _ => None,
        }
    }

    /// The types of the values that a list in braces, or the constructor of an array or a struct, takes.
    pub fn parts(&self) -> Vec<Self> {
        match self {
            Self::Struct(definition) => definition.members.iter().map(|(_, ty)| ty.clone()).collect(),
            _ => self.items().map(|(item, count)| vec![item; count]).unwrap_or_default(),
        }
    }

    /// The number of scalars, and of levels around them.
    pub fn extent(&self) -> (usize, usize) {
        let (width, depth) = match self {
            Self::Struct(definition) => {
                let extents = definition.members.iter().map(|(_, ty)| ty.extent());
                extents.fold((0, 0), |all, next| (all.0 + next.0, all.1.max(next.1)))
            }
            _ if let Some((item, count)) = self.items() => {
                let (width, depth) = item.extent();
                (width.saturating_mul(count), depth)
            }
            _ => return (1, 0),
        };
        (width, depth + 1)
    }

    /// Nothing if it does not convert by itself. Among overloads, a lower cost is a better match.
    pub fn conversion_cost(&self, to: &Self) -> Option<u8> {
        match (self, to) {
            _ if self == to => Some(0),
            (&Self::Basic(from, shape), &Self::Basic(to, other)) if shape == other && common(from, to) == Some(to) => {
                Some(if to == Scalar::F64 && from != Scalar::F32 { 2 } else { 1 })
            }
            _ => None,
        }
    }

    /// A struct may hold a sampler that the function never touches, which counts as an integer.
    pub fn to_signature(&self, builder: &Builder, is_in_signature: bool) -> Result<Type> {
        Ok(match self {
            Self::Void | Self::Opaque => Type::Scalar(ScalarType::Int),
            Self::Basic(scalar, shape) => match (scalar_type(builder, *scalar, is_in_signature)?, *shape) {
                (scalar, Shape::Scalar) => Type::Scalar(scalar),
                (scalar, Shape::Vector(length)) => Type::Vector(scalar, length),
                (_, Shape::Matrix(columns, rows)) => Type::Matrix { columns, rows },
            },
            Self::Array(item, length) => Type::Array(item.to_signature(builder, is_in_signature)?.into(), *length),
            Self::Struct(definition) => {
                let members = definition.members.iter();
                let members = members.map(|(name, ty)| Ok((name.clone(), ty.to_signature(builder, is_in_signature)?)));
                Type::Struct { name: definition.name.clone(), members: members.collect::<Result<_>>()? }
            }
        })
    }
}

fn is_opaque(name: &str) -> bool {
    let name = name.strip_prefix(['i', 'u']).filter(|rest| !rest.starts_with("mage")).unwrap_or(name);
    let shape = ["sampler", "image", "texture"].iter().find_map(|kind| name.strip_prefix(kind));
    let is_shape =
        |shape: &str| ["1D", "2D", "3D", "Cube", "Buffer", "External"].iter().any(|known| shape.starts_with(known));
    shape.is_some_and(is_shape) || name == "sampler"
}

impl Display for Ty {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Void => write!(formatter, "void"),
            Self::Opaque => write!(formatter, "sampler"),
            Self::Basic(scalar, shape) => match (SCALARS[rank(*scalar)], shape) {
                ((_, word, _), Shape::Scalar) => write!(formatter, "{word}"),
                ((.., prefix), Shape::Vector(length)) => write!(formatter, "{prefix}vec{length}"),
                ((.., prefix), Shape::Matrix(columns, rows)) => write!(formatter, "{prefix}mat{columns}x{rows}"),
            },
            Self::Array(item, length) => {
                let item = item.to_string();
                let (stem, inner) = item.split_at(item.find('[').unwrap_or(item.len()));
                write!(formatter, "{stem}[{length}]{inner}")
            }
            Self::Struct(definition) => write!(formatter, "{}", definition.name),
        }
    }
}
