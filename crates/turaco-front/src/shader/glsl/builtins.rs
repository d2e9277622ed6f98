//! The built-in functions of GLSL, by their names and the types that they take.

use naga::{BinaryOperator, MathFunction, RelationalFunction, Scalar};
use turaco_core::graph::Binary;
use turaco_core::{Error, Result, Span};

use super::lowering::Lowering;
use super::places::Argument;
use super::types::{Shape, Ty, Typed, common};
use crate::builder::{Builder, Function};
use crate::shader::numbers::settle;
use crate::shader::{BITS, BUFFERS, DERIVATIVES, TEXTURES, math};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum BuiltIn {
    /// On floats, to which integers convert.
    Real(MathFunction),
    /// On integers too.
    Numeric(MathFunction),
    /// One of the builder's own, on floats.
    Plain(Function),
    Compare(BinaryOperator),
    Relational(RelationalFunction),
    Not,
    MatrixCompMult,
}

/// What a built-in function that cannot be read needs.
pub(super) fn refusal(name: &str) -> Option<(&'static str, &'static str)> {
    let groups: [(&[&str], _); 4] = [
        (&["texture", "texel", "image", "shadow1D", "shadow2D"], TEXTURES),
        (&["dFd", "fwidth", "interpolateAt"], DERIVATIVES),
        (&["atomic"], BUFFERS),
        (
            &[
                "floatBits",
                "intBits",
                "uintBits",
                "bitfield",
                "bitCount",
                "findLSB",
                "findMSB",
                "frexp",
                "packHalf",
                "unpackHalf",
                "packUnorm",
                "unpackUnorm",
                "packSnorm",
                "unpackSnorm",
            ],
            BITS,
        ),
    ];
    groups
        .into_iter()
        .find(|(prefixes, _)| prefixes.iter().any(|prefix| name.starts_with(prefix)))
        .map(|(_, feature)| feature)
}

/// The error for a built-in function that takes another number of arguments.
pub(super) fn miscounted(builder: &Builder, name: &str, given: usize) -> Option<Error> {
    builder.check_arity(name, (1..=3).find(|&count| BuiltIn::named(name, count).is_some())?, given).err()
}

impl BuiltIn {
    pub fn named(name: &str, arguments: usize) -> Option<Self> {
        use MathFunction::*;
        Some(match (arguments, name) {
            (
                1,
                "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh" | "asinh" | "acosh"
                | "atanh",
            )
            | (1, "exp" | "exp2" | "log" | "log2" | "sqrt" | "floor" | "ceil" | "trunc")
            | (2, "pow")
            | (3, "fma") => Self::Plain(Function::from_c(name)?),
            (2, "atan") => Self::Plain(Function::Binary(Binary::Atan2)),
            (2, "mod") => Self::Plain(Function::FloorMod),
            (1, "abs") => Self::Numeric(Abs),
            (1, "sign") => Self::Numeric(Sign),
            (2, "min") => Self::Numeric(Min),
            (2, "max") => Self::Numeric(Max),
            (3, "clamp") => Self::Numeric(Clamp),
            (1, "radians") => Self::Real(Radians),
            (1, "degrees") => Self::Real(Degrees),
            (1, "inversesqrt") => Self::Real(InverseSqrt),
            (1, "round" | "roundEven") => Self::Real(Round),
            (1, "fract") => Self::Real(Fract),
            (1, "length") => Self::Real(Length),
            (1, "normalize") => Self::Real(Normalize),
            (1, "transpose") => Self::Real(Transpose),
            (1, "determinant") => Self::Real(Determinant),
            (1, "inverse") => Self::Real(Inverse),
            (2, "step") => Self::Real(Step),
            (2, "ldexp") => Self::Real(Ldexp),
            (2, "modf") => Self::Real(Modf),
            (2, "distance") => Self::Real(Distance),
            (2, "dot") => Self::Real(Dot),
            (2, "cross") => Self::Real(Cross),
            (2, "reflect") => Self::Real(Reflect),
            (2, "outerProduct") => Self::Real(Outer),
            (3, "mix") => Self::Real(Mix),
            (3, "smoothstep") => Self::Real(SmoothStep),
            (3, "refract") => Self::Real(Refract),
            (3, "faceforward") => Self::Real(FaceForward),
            (2, "matrixCompMult") => Self::MatrixCompMult,
            (2, "lessThan") => Self::Compare(BinaryOperator::Less),
            (2, "lessThanEqual") => Self::Compare(BinaryOperator::LessEqual),
            (2, "greaterThan") => Self::Compare(BinaryOperator::Greater),
            (2, "greaterThanEqual") => Self::Compare(BinaryOperator::GreaterEqual),
            (2, "equal") => Self::Compare(BinaryOperator::Equal),
            (2, "notEqual") => Self::Compare(BinaryOperator::NotEqual),
            (1, "any") => Self::Relational(RelationalFunction::Any),
            (1, "all") => Self::Relational(RelationalFunction::All),
            (1, "isnan") => Self::Relational(RelationalFunction::IsNan),
            (1, "isinf") => Self::Relational(RelationalFunction::IsInf),
            (1, "not") => Self::Not,
            _ => return None,
        })
    }

    /// The type to which all the arguments convert.
    fn scalar(self, arguments: &[Argument]) -> Option<Scalar> {
        let all =
            arguments.iter().try_fold(arguments[0].0.ty.scalar()?, |all, (next, _)| common(all, next.ty.scalar()?))?;
        match self {
            Self::Real(_) | Self::Plain(_) => common(all, Scalar::F32),
            Self::Numeric(_) => common(all, Scalar::I32),
            _ => Some(all),
        }
    }

    /// Whether no argument needs converting, so that it beats an overload of the user's that does.
    pub fn is_exact(self, arguments: &[Argument]) -> bool {
        self.scalar(arguments)
            .is_some_and(|scalar| arguments.iter().all(|(given, _)| given.ty.scalar() == Some(scalar)))
    }

    fn takes(self, ty: &Ty) -> bool {
        match (self, ty) {
            (Self::Real(MathFunction::Determinant | MathFunction::Inverse), _) => {
                matches!(ty, Ty::Basic(_, Shape::Matrix(columns, rows)) if columns == rows)
            }
            (Self::Real(MathFunction::Transpose) | Self::MatrixCompMult, _) => {
                matches!(ty, Ty::Basic(_, Shape::Matrix(..)))
            }
            (Self::Real(MathFunction::Outer), _) => matches!(ty, Ty::Basic(_, Shape::Vector(_))),
            _ => matches!(ty, Ty::Basic(_, Shape::Scalar | Shape::Vector(_))),
        }
    }
}

impl Lowering<'_> {
    pub fn built_in(&mut self, function: BuiltIn, name: &str, all: &[Argument], span: Span) -> Result<Typed> {
        let chooses = function == BuiltIn::Real(MathFunction::Mix) && all[2].0.ty.scalar() == Some(Scalar::BOOL);
        let (arguments, scalar) = match chooses {
            true => (&all[..2], BuiltIn::Not.scalar(&all[..2])),
            false => (all, function.scalar(all)),
        };
        let scalar = scalar.filter(|_| all.iter().all(|(given, _)| function.takes(&given.ty)));
        let scalar = scalar.ok_or_else(|| self.no_overload("no", name, all))?;
        let Self { builder, numbers, .. } = self;
        let convert =
            |(given, _): &Argument| numbers.convert(builder, &given.value, given.ty.scalar().unwrap_or(scalar), scalar);
        let values = arguments.iter().map(convert).collect::<Result<Vec<_>>>()?;
        let (value, result) = match function {
            _ if chooses => (math::select(builder, &all[2].0.value, &values[1], &values[0])?, scalar),
            BuiltIn::Real(MathFunction::Modf) => {
                let parts = math::call(builder, numbers, MathFunction::Modf, scalar, &values[..1])?;
                self.write_back(&all[1], Typed::basic(parts.items()[1].clone(), scalar), span)?;
                (parts.items()[0].clone(), scalar)
            }
            BuiltIn::Real(function) | BuiltIn::Numeric(function) => {
                (math::call(builder, numbers, function, scalar, &values)?, scalar)
            }
            BuiltIn::Plain(function) => (builder.call(function, name, &values)?, scalar),
            BuiltIn::MatrixCompMult => (builder.arithmetic(Binary::Mul, &values[0], &values[1])?, scalar),
            BuiltIn::Compare(op) => (math::binary(builder, numbers, op, scalar, &values[0], &values[1])?, Scalar::BOOL),
            BuiltIn::Relational(function) => (math::relational(builder, function, &values[0])?, Scalar::BOOL),
            BuiltIn::Not => (math::not(builder, &values[0])?, Scalar::BOOL),
        };
        Ok(Typed::basic(settle(&mut self.builder, value, result)?, result))
    }
}
