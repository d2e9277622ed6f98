//! Numbers under construction, with operators, so that a composite function reads like its formula.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::{Builder, Relation};
use turaco_core::graph::{Binary, NodeId, Unary};

#[derive(Clone, Copy)]
pub(crate) struct Term<'t, 'b, 'a> {
    builder: &'t RefCell<&'b mut Builder<'a>>,
    id: NodeId,
}

/// A term or a plain number.
pub(crate) trait Operand: Copy {
    fn node(self, builder: &mut Builder) -> NodeId;
}

impl Operand for f64 {
    fn node(self, builder: &mut Builder) -> NodeId {
        builder.number(self)
    }
}

impl Operand for Term<'_, '_, '_> {
    fn node(self, _: &mut Builder) -> NodeId {
        self.id
    }
}

impl<'a> Builder<'a> {
    pub fn formula<const N: usize>(
        &mut self,
        operands: [NodeId; N],
        formula: impl for<'t, 'b> FnOnce([Term<'t, 'b, 'a>; N]) -> Term<'t, 'b, 'a>,
    ) -> NodeId {
        let builder = RefCell::new(self);
        formula(operands.map(|id| Term { builder: &builder, id })).id
    }
}

impl Term<'_, '_, '_> {
    fn build(self, build: impl FnOnce(&mut Builder) -> NodeId) -> Self {
        Self { id: build(&mut self.builder.borrow_mut()), ..self }
    }

    pub fn constant(self) -> Option<f64> {
        self.builder.borrow().constant(self.id)
    }

    pub fn lift(self, operand: impl Operand) -> Self {
        self.build(|builder| operand.node(builder))
    }

    pub fn apply(self, op: Unary) -> Self {
        self.build(|builder| builder.unary(op, self.id))
    }

    pub fn combine(self, op: Binary, other: impl Operand) -> Self {
        let other = self.lift(other);
        self.build(|builder| builder.binary(op, self.id, other.id))
    }

    /// A branch on `self < other`.
    pub fn below(self, other: impl Operand) -> Self {
        let condition = self.is_below(other);
        self.build(|builder| builder.site(condition.id))
    }

    /// `self < other`, for a choice that is no branch.
    pub fn is_below(self, other: impl Operand) -> Self {
        let other = self.lift(other);
        self.build(|builder| builder.compare(Relation::Less, self.id, other.id))
    }

    /// Chooses by a condition from [`Self::below`] or [`Self::is_below`].
    pub fn pick(self, then: impl Operand, otherwise: impl Operand) -> Self {
        let (then, otherwise) = (self.lift(then), self.lift(otherwise));
        self.build(|builder| builder.select(self.id, then.id, otherwise.id))
    }
}

impl Neg for Term<'_, '_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply(Unary::Neg)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident),+) => {$(
        impl<T: Operand> $operator<T> for Term<'_, '_, '_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.combine(Binary::$operator, other)
            }
        }

        impl<'t, 'b, 'a> $operator<Term<'t, 'b, 'a>> for f64 {
            type Output = Term<'t, 'b, 'a>;

            fn $method(self, other: Self::Output) -> Self::Output {
                other.lift(self).combine(Binary::$operator, other)
            }
        }
    )+};
}

operators!(Add add, Sub sub, Mul mul, Div div);
