//! naga's expressions, and the loads and stores of its pointers.

use naga::{Expression, Handle, Literal, Scalar, TypeInner, UnaryOperator};

use super::actions::Id;
use super::lowering::{Lowering, Operand};
use crate::builder::{Value, Variable, Walker};
use crate::shader::control::{pick, replace};
use crate::shader::numbers::widen;
use crate::shader::{BITS, DERIVATIVES, TEXTURES, math, ports, unsupported};
use turaco_core::graph::NodeId;
use turaco_core::{Result, Span};

impl Lowering<'_> {
    /// An expression's value as last computed. Those that no action computes, such as constants, are computed anew.
    pub fn operand(&mut self, id: Id) -> Result<Operand> {
        match &self.frame.operands[id.index()] {
            Some(operand) => Ok(operand.clone()),
            None => self.descend(self.frame.routine.spans[id.index()], |this| this.compute(id)),
        }
    }

    pub fn value(&mut self, id: Id) -> Result<Value> {
        match self.operand(id)? {
            Operand::Value(value) => Ok(value),
            Operand::Pointer(variable, indices) => {
                let whole = self.whole(variable)?;
                indices.iter().try_fold(whole, |outer, &index| pick(&mut self.builder, &outer, index))
            }
        }
    }

    /// Leaves the builder at `span`.
    fn values(&mut self, ids: impl IntoIterator<Item = Id>, span: Span) -> Result<Vec<Value>> {
        let values = ids.into_iter().map(|id| self.value(id)).collect();
        self.builder.at(span);
        values
    }

    fn whole(&self, variable: Variable) -> Result<Value> {
        self.builder.get(variable, "")?.ok_or_else(|| unsupported(&self.builder, TEXTURES))
    }

    pub fn store(&mut self, pointer: Id, value: Value, span: Span) -> Result<()> {
        let Operand::Pointer(variable, indices) = self.operand(pointer)? else {
            return Err(self.builder.at(span).error("this cannot be assigned to", "assign to a variable"));
        };
        let whole = self.whole(variable)?;
        let changed = replace(self.builder.at(span), &whole, &indices, value)?;
        self.builder.set(variable, changed);
        Ok(())
    }

    pub fn zero(&mut self, ty: Handle<naga::Type>) -> Result<Value> {
        let ty = self.convert_type(ty, false)?;
        ports::zero(&mut self.builder, &ty)
    }

    fn access(&mut self, base: Id, index: NodeId, span: Span) -> Result<Operand> {
        match self.operand(base)? {
            Operand::Value(whole) => pick(self.builder.at(span), &whole, index).map(Operand::Value),
            Operand::Pointer(variable, indices) => Ok(Operand::Pointer(variable, [indices, vec![index]].concat())),
        }
    }

    pub fn compute(&mut self, id: Id) -> Result<Operand> {
        let (routine, module) = (self.frame.routine.clone(), self.shader.module);
        let (span, expressions) = (routine.spans[id.index()], routine.expressions);
        let scalar = |id: Id| routine.ty(id).scalar().unwrap_or(Scalar::F32);
        let variable = |variable: Variable| Ok(Operand::Pointer(variable, Vec::new()));
        let value = match expressions[id] {
            Expression::FunctionArgument(position) => return Ok(self.frame.arguments[position as usize].clone()),
            Expression::GlobalVariable(global) => return variable(self.globals.nth(global.index())),
            Expression::LocalVariable(local) => return variable(self.frame.locals.nth(local.index())),
            Expression::AccessIndex { base, index } => {
                let index = self.builder.number(index.into());
                return self.access(base, index, span);
            }
            Expression::Access { base, index } => {
                let index = self.value(index).and_then(|index| self.builder.as_number(&index))?;
                return self.access(base, index, span);
            }
            Expression::Literal(literal) => self.literal(literal).into(),
            Expression::Constant(constant) => self.constant(module.constants[constant].init)?,
            Expression::Override(handle) => {
                let (constant, variable) = (&module.overrides[handle], module.global_variables.len() + handle.index());
                match constant.init.filter(|_| !self.shader.supplied.contains(&constant.name)) {
                    Some(init) => self.constant(init)?,
                    None => self.whole(self.globals.nth(variable))?,
                }
            }
            Expression::ZeroValue(ty) => self.zero(ty)?,
            Expression::Load { pointer } => self.value(pointer)?,
            Expression::Compose { ty, ref components } => {
                let parts = self.values(components.iter().copied(), span)?;
                match module.types[ty].inner {
                    TypeInner::Vector { size, .. } => {
                        let scalars: Vec<NodeId> = parts.iter().flat_map(Value::leaves).collect();
                        self.builder.check_arity("this vector", size as usize, scalars.len())?;
                        self.builder.vector_of(scalars)?
                    }
                    _ => self.builder.vector(parts)?,
                }
            }
            Expression::Splat { size, value } => {
                self.value(value).and_then(|it| self.builder.repeated(&it, size as usize))?
            }
            Expression::Swizzle { size, vector, pattern } => {
                let whole = self.values([vector], span)?.remove(0);
                let parts =
                    pattern[..size as usize].iter().map(|&component| self.builder.item(&whole, component as i64));
                parts.collect::<Result<_>>().and_then(|parts| self.builder.vector(parts))?
            }
            Expression::Unary { op, expr } => {
                let operand = self.values([expr], span)?.remove(0);
                match op {
                    UnaryOperator::Negate => self.numbers.negate(&mut self.builder, scalar(expr), &operand)?,
                    UnaryOperator::LogicalNot => math::not(&mut self.builder, &operand)?,
                    UnaryOperator::BitwiseNot => self.numbers.complement(&mut self.builder, scalar(expr), &operand)?,
                }
            }
            Expression::Binary { op, left, right } => {
                let operands = self.values([left, right], span)?;
                math::binary(&mut self.builder, &mut self.numbers, op, scalar(left), &operands[0], &operands[1])?
            }
            Expression::Select { condition, accept, reject } => {
                let operands = self.values([condition, accept, reject], span)?;
                math::select(&mut self.builder, &operands[0], &operands[1], &operands[2])?
            }
            Expression::Relational { fun, argument } => {
                let argument = self.values([argument], span)?.remove(0);
                math::relational(&mut self.builder, fun, &argument)?
            }
            Expression::Math { fun, arg, arg1, arg2, .. } => {
                let arguments = self.values([Some(arg), arg1, arg2].into_iter().flatten(), span)?;
                math::call(&mut self.builder, &mut self.numbers, fun, scalar(arg), &arguments)?
            }
            Expression::As { expr, target } => {
                let operand = self.values([expr], span)?.remove(0);
                self.numbers.convert(&mut self.builder, &operand, scalar(expr), target)?
            }
            Expression::ImageSample { .. } | Expression::ImageLoad { .. } | Expression::ImageQuery { .. } => {
                return Err(unsupported(&self.builder, TEXTURES));
            }
            Expression::Derivative { .. } => return Err(unsupported(&self.builder, DERIVATIVES)),
            Expression::Bitcast { .. } => return Err(unsupported(&self.builder, BITS)),
            _ => {
                return Err(unsupported(
                    &self.builder,
                    ("buffers, atomics, subgroups and rays", "pass the value as a parameter"),
                ));
            }
        };
        Ok(Operand::Value(value))
    }

    fn literal(&mut self, literal: Literal) -> NodeId {
        let number = match literal {
            Literal::Bool(truth) => return self.builder.truth(truth),
            Literal::F64(number) | Literal::AbstractFloat(number) => number,
            Literal::F32(number) => widen(number),
            Literal::F16(number) => number.into(),
            Literal::U16(number) => number.into(),
            Literal::I16(number) => number.into(),
            Literal::U32(number) => number.into(),
            Literal::I32(number) => number.into(),
            Literal::U64(number) => number as f64,
            Literal::I64(number) | Literal::AbstractInt(number) => number as f64,
        };
        self.builder.number(number)
    }
}
