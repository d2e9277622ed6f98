//! GLSL's operators, which take their operands from left to right.

use naga::{BinaryOperator, RelationalFunction, Scalar};
use turaco_core::graph::{Logic, NodeId};
use turaco_core::{Error, Result, Span};

use super::lowering::{Guard, Lowering};
use super::syntax::{Expression, Form};
use super::types::{Shape, Ty, Typed, common};
use crate::builder::{Value, Walker};
use crate::shader::math;
use crate::shader::numbers::is_integer;

impl<'a> Lowering<'a> {
    pub fn mismatch(&mut self, span: Span, actual: &Ty, expected: &str) -> Error {
        self.builder
            .at(span)
            .error(&format!("type mismatch: expected {expected}, but this is a `{actual}`"), "convert it")
    }

    /// The conversion that needs no constructor.
    pub fn coerce(&mut self, given: &Typed, ty: &Ty, span: Span) -> Result<Value> {
        match (given.ty.conversion_cost(ty), given.ty.scalar().zip(ty.scalar())) {
            (None, _) => Err(self.mismatch(span, &given.ty, &format!("a `{ty}`"))),
            (_, Some((from, to))) => self.numbers.convert(self.builder.at(span), &given.value, from, to),
            (_, None) => Ok(given.value.clone()),
        }
    }

    pub fn evaluate_as(&mut self, expression: &Expression<'a>, ty: &Ty) -> Result<Value> {
        let given = self.evaluate(expression)?;
        self.coerce(&given, ty, expression.span)
    }

    /// Leaves the builder at the test.
    pub fn condition(&mut self, test: &Expression<'a>) -> Result<NodeId> {
        let value = self.evaluate_as(test, &Ty::BOOL)?;
        self.builder.as_condition(&value)
    }

    pub fn integer(&mut self, expression: &Expression<'a>, role: &str) -> Result<i64> {
        let (value, _) = self.index(expression)?;
        self.builder.at(expression.span).as_integer(&value.into(), role)
    }

    pub fn evaluate(&mut self, expression: &Expression<'a>) -> Result<Typed> {
        self.descend(expression.span, |this| this.compute(expression))
    }

    fn literal(&mut self, value: f64, scalar: Scalar) -> Typed {
        let id = if scalar == Scalar::BOOL { self.builder.truth(value == 1.0) } else { self.builder.number(value) };
        Typed::basic(id.into(), scalar)
    }

    fn compute(&mut self, expression: &Expression<'a>) -> Result<Typed> {
        let span = expression.span;
        match &expression.form {
            &Form::Literal(value, scalar) => Ok(self.literal(value, scalar)),
            Form::Name(name) => self.variable(name).and_then(|place| self.load(&place)),
            Form::Call(name, lengths, arguments) => self.call(name, lengths, arguments, span),
            Form::Member(whole, _) | Form::Index(whole, _) => {
                self.evaluate(whole).and_then(|it| self.part(&it, expression))
            }
            Form::Length(whole) => {
                let ty = self.rehearse(|this| this.evaluate(whole))?.ty;
                let (_, length) =
                    ty.items().ok_or_else(|| self.mismatch(span, &ty, "an array, a vector or a matrix"))?;
                Ok(self.literal(length as f64, Scalar::I32))
            }
            Form::Prefix(symbol, operand) => {
                let (Typed { value, ty }, builder) = (self.evaluate(operand)?, self.builder.at(span));
                let value = match (*symbol, ty.scalar()) {
                    ("!", Some(Scalar::BOOL)) => math::not(builder, &value)?,
                    ("+", Some(scalar)) if scalar != Scalar::BOOL => value,
                    ("-", Some(scalar)) if scalar != Scalar::BOOL => self.numbers.negate(builder, scalar, &value)?,
                    ("~", Some(scalar)) if is_integer(scalar) => self.numbers.complement(builder, scalar, &value)?,
                    _ => return Err(self.mismatch(span, &ty, &format!("an operand of `{symbol}`"))),
                };
                Ok(Typed { value, ty })
            }
            Form::Step { target, op, gives_old } => {
                let place = self.place(target)?;
                let (old, one) = (self.load(&place)?, self.literal(1.0, Scalar::I32));
                let new = self.binary(*op, &old, &one, span)?;
                self.store(&place, new.value.clone())?;
                Ok(if *gives_old { old } else { new })
            }
            Form::Chain(first, rest) => rest.iter().try_fold(self.evaluate(first)?, |left, (op, right)| {
                let span = first.span.to(right.span);
                match op {
                    BinaryOperator::LogicalAnd => self.logic(Logic::And, &left, right, span),
                    BinaryOperator::LogicalOr => self.logic(Logic::Or, &left, right, span),
                    _ => self.evaluate(right).and_then(|right| self.binary(*op, &left, &right, span)),
                }
            }),
            Form::Conditional(test, then, otherwise) => self.choice(test, [otherwise, then], span),
            Form::Assign(target, op, value) => {
                let (place, mut given) = (self.place(target)?, self.evaluate(value)?);
                if let Some(op) = op {
                    given = self.load(&place).and_then(|old| self.binary(*op, &old, &given, span))?;
                }
                let value = self.coerce(&given, &place.ty, span)?;
                self.store(&place, value.clone()).map(|()| Typed { value, ty: place.ty })
            }
            Form::Sequence(items) => {
                items[1..].iter().try_fold(self.evaluate(&items[0])?, |_, item| self.evaluate(item))
            }
            Form::List(_) => Err(self.builder.error("a list in braces can only start a variable", "use a constructor")),
        }
    }

    /// The right side adds a branch only if it changes a variable.
    fn logic(&mut self, op: Logic, left: &Typed, right: &Expression<'a>, span: Span) -> Result<Typed> {
        let left = self.coerce(left, &Ty::BOOL, span).and_then(|left| self.builder.as_condition(&left))?;
        let is_run = if op == Logic::And { left } else { self.builder.not(left) };
        self.guards.push(Guard { first_own: self.builder.declare(0), is_run, has_effect: false });
        let whole = self.short_circuit(op, left, |this| this.condition(right));
        if self.guards.pop().is_some_and(|guard| guard.has_effect) {
            self.builder.at(span).site(left);
        }
        Ok(Typed::basic(whole?.into(), Scalar::BOOL))
    }

    /// `sides` has the one for a test that fails first.
    fn choice(&mut self, test: &Expression<'a>, sides: [&Expression<'a>; 2], span: Span) -> Result<Typed> {
        let (holds, mut types) = (self.condition(test)?, Vec::new());
        let value = self.conditional(holds, |this, holds| {
            let Typed { value, ty } = this.evaluate(sides[usize::from(holds)])?;
            types.push((holds, ty));
            Ok(value)
        })?;
        // A side that is never run still has its say in the type: `(true ? 1 : 2.) / 2` is 0.5.
        if let [(holds, Ty::Basic(scalar, _))] = types[..]
            && is_integer(scalar)
        {
            types.push((!holds, self.rehearse(|this| this.evaluate(sides[usize::from(!holds)]))?.ty));
        }
        let [(_, first), (_, last)] = [&types[0], &types[types.len() - 1]];
        let (narrow, wide) = if first.conversion_cost(last).is_some() { (first, last) } else { (last, first) };
        // A value of the wider type is unchanged by this, so it does not matter which side it is from.
        let value = self.coerce(&Typed { value, ty: narrow.clone() }, wide, span)?;
        Ok(Typed { value, ty: wide.clone() })
    }

    fn binary(&mut self, op: BinaryOperator, a: &Typed, b: &Typed, span: Span) -> Result<Typed> {
        use BinaryOperator::*;
        self.builder.at(span);
        let refusal = |this: &Self| {
            this.builder.error(
                &format!("type mismatch: this operator cannot take a `{}` and a `{}`", a.ty, b.ty),
                "convert one",
            )
        };
        let (&Ty::Basic(left, left_shape), &Ty::Basic(right, right_shape)) = (&a.ty, &b.ty) else {
            return if a.ty == b.ty && matches!(op, Equal | NotEqual) {
                self.equal(op, &a.value, &b.value)
            } else {
                Err(refusal(self))
            };
        };
        let is_shift = matches!(op, ShiftLeft | ShiftRight);
        let scalar = common(left, right).ok_or_else(|| refusal(self))?;
        let has = |shape: Shape| left_shape == shape || right_shape == shape;
        let fits = match op {
            Equal | NotEqual => left_shape == right_shape,
            _ if scalar == Scalar::BOOL => false,
            Less | LessEqual | Greater | GreaterEqual => left_shape == right_shape && has(Shape::Scalar),
            Multiply => true,
            Add | Subtract | Divide => left_shape == right_shape || has(Shape::Scalar),
            _ => is_integer(scalar),
        };
        if !fits {
            return Err(refusal(self));
        }
        let scalar = if is_shift { left } else { scalar };
        let a = self.numbers.convert(&mut self.builder, &a.value, left, scalar)?;
        let b = self.numbers.convert(&mut self.builder, &b.value, right, scalar)?;
        if matches!(op, Equal | NotEqual) {
            return self.equal(op, &a, &b);
        }
        let value = math::binary(&mut self.builder, &mut self.numbers, op, scalar, &a, &b)?;
        Ok(Typed::basic(
            value,
            if matches!(op, Less | LessEqual | Greater | GreaterEqual) { Scalar::BOOL } else { scalar },
        ))
    }

    /// `==` or `!=` on two whole values of one type.
    fn equal(&mut self, op: BinaryOperator, a: &Value, b: &Value) -> Result<Typed> {
        let Self { builder, numbers, .. } = self;
        let each = builder.broadcast([a, b], &mut |builder, [a, b]| {
            let scalar = if builder.is_truth(a) { Scalar::BOOL } else { Scalar::F32 };
            math::binary(builder, numbers, op, scalar, &a.into(), &b.into()).and_then(|it| builder.as_condition(&it))
        })?;
        let whole = if op == BinaryOperator::Equal { RelationalFunction::All } else { RelationalFunction::Any };
        Ok(Typed::basic(math::relational(builder, whole, &each)?, Scalar::BOOL))
    }
}
