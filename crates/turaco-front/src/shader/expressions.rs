//! naga's expressions, and the loads and stores of its pointers.

use naga::{Expression, Handle, Literal, RelationalFunction, ScalarKind, TypeInner, UnaryOperator};

use super::actions::Id;
use super::lowering::{Lowering, Operand};
use super::{DERIVATIVES, TEXTURES, math, user_name};
use crate::builder::{Builder, Function, Relation, Value, Variable, Walker};
use turaco_core::graph::{Logic, NodeId, Unary};
use turaco_core::program::signature::{ScalarType, Type};
use turaco_core::{Error, Result, Span};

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
        self.builder.get(variable, "")?.ok_or_else(|| self.unsupported(TEXTURES))
    }

    fn unsupported(&self, (feature, advice): (&str, &str)) -> Error {
        self.builder.error(&format!("{feature} are not supported"), advice)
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
        fn zero(builder: &mut Builder, ty: &Type) -> Result<Value> {
            match ty {
                Type::Scalar(ScalarType::Bool) => Ok(builder.truth(false).into()),
                Type::Scalar(_) => Ok(builder.number(0.0).into()),
                _ => {
                    let parts = ty.parts().iter().map(|(_, part)| zero(builder, part)).collect::<Result<_>>()?;
                    builder.vector(parts)
                }
            }
        }
        let ty = self.convert_type(ty, false)?;
        zero(&mut self.builder, &ty)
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
        let kind = |id: Id| routine.ty(id).scalar_kind().unwrap_or(ScalarKind::Float);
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
                match constant.init.filter(|_| !self.shader.supplied.contains(user_name(&constant.name))) {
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
                    UnaryOperator::Negate => self.builder.apply(Function::Unary(Unary::Neg), [&operand])?,
                    UnaryOperator::LogicalNot => self.builder.broadcast([&operand], &mut |builder, [x]| {
                        builder.as_condition(&x.into()).map(|x| builder.not(x))
                    })?,
                    UnaryOperator::BitwiseNot => {
                        let ones = self.builder.number(-1.0).into();
                        math::binary(&mut self.builder, naga::BinaryOperator::ExclusiveOr, kind(expr), &operand, &ones)?
                    }
                }
            }
            Expression::Binary { op, left, right } => {
                let operands = self.values([left, right], span)?;
                math::binary(&mut self.builder, op, kind(left), &operands[0], &operands[1])?
            }
            Expression::Select { condition, accept, reject } => {
                let operands = self.values([condition, accept, reject], span)?;
                let conditions = self.builder.broadcast([&operands[0]], &mut |builder, [condition]| {
                    builder.as_condition(&condition.into()).map(|condition| builder.site(condition))
                })?;
                let sides = [&conditions, &operands[1], &operands[2]];
                self.builder.broadcast(sides, &mut |builder, [condition, a, b]| Ok(builder.select(condition, a, b)))?
            }
            Expression::Relational { fun, argument } => {
                let argument = self.values([argument], span)?.remove(0);
                relational(&mut self.builder, fun, &argument)?
            }
            Expression::Math { fun, arg, arg1, arg2, .. } => {
                let arguments = self.values([Some(arg), arg1, arg2].into_iter().flatten(), span)?;
                math::call(&mut self.builder, fun, &arguments)?
            }
            Expression::As { expr, target } => {
                let operand = self.values([expr], span)?.remove(0);
                convert(&mut self.builder, &operand, kind(expr), target.kind)?
            }
            Expression::ImageSample { .. } | Expression::ImageLoad { .. } | Expression::ImageQuery { .. } => {
                return Err(self.unsupported(TEXTURES));
            }
            Expression::Derivative { .. } => return Err(self.unsupported(DERIVATIVES)),
            Expression::Bitcast { .. } => return Err(self.unsupported(math::BITS)),
            _ => {
                return Err(self.unsupported(("buffers, atomics, subgroups and rays", "pass the value as a parameter")));
            }
        };
        Ok(Operand::Value(value))
    }

    fn literal(&mut self, literal: Literal) -> NodeId {
        let number = match literal {
            Literal::Bool(truth) => return self.builder.truth(truth),
            Literal::F64(number) | Literal::AbstractFloat(number) => number,
            Literal::F32(number) => math::widen(number),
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

/// A branch on whether `index` is `position`.
fn is_at(builder: &mut Builder, index: NodeId, position: usize) -> NodeId {
    let position = builder.number(position as f64);
    let condition = builder.compare(Relation::Equal, index, position);
    builder.site(condition)
}

fn choose(builder: &mut Builder, condition: NodeId, then: &Value, otherwise: &Value) -> Result<Value> {
    builder.spend(1)?;
    builder.merge(condition, then, otherwise).ok_or_else(|| {
        let problem = format!("type mismatch: {} meets {}", builder.describe(then), builder.describe(otherwise));
        builder.error(&problem, "convert one to the other's type")
    })
}

/// An item by an index that may depend on the inputs. Out of range it has no value, which is an error only if a run
/// gets there: a loop's bound may be what keeps it in range.
fn pick(builder: &mut Builder, whole: &Value, index: NodeId) -> Result<Value> {
    let (items, constant) = (whole.items(), builder.constant(index));
    if let Some(item) = constant.filter(|&index| index >= 0.0).and_then(|index| items.get(index as usize)) {
        return Ok(item.clone());
    }
    let undefined = builder.formula([index], |[index]| index * 0.0 / 0.0);
    let undefined = builder.broadcast([&items[0]], &mut |builder, [item]| {
        Ok(if builder.is_truth(item) { builder.truthy(undefined) } else { undefined })
    })?;
    items.iter().enumerate().try_fold(undefined, |others, (position, item)| {
        let condition = is_at(builder, index, position);
        choose(builder, condition, item, &others)
    })
}

/// `whole` with another value at `indices`.
fn replace(builder: &mut Builder, whole: &Value, indices: &[NodeId], value: Value) -> Result<Value> {
    let Some((&index, inner)) = indices.split_first() else {
        // naga does not check the types of GLSL's assignments.
        let always = builder.truth(true);
        return choose(builder, always, &value, whole).map(|_| value);
    };
    let (mut items, constant) = (whole.items().to_vec(), builder.constant(index));
    for (position, item) in items.iter_mut().enumerate() {
        if constant.is_none_or(|index| index == position as f64) {
            let (condition, changed) = (is_at(builder, index, position), replace(builder, item, inner, value.clone())?);
            *item = choose(builder, condition, &changed, item)?;
        }
    }
    builder.vector(items)
}

fn relational(builder: &mut Builder, function: RelationalFunction, argument: &Value) -> Result<Value> {
    let op = match function {
        RelationalFunction::All => Logic::And,
        RelationalFunction::Any => Logic::Or,
        // Where a number is not finite, the run reports a domain error.
        RelationalFunction::IsNan | RelationalFunction::IsInf => {
            return builder.broadcast([argument], &mut |builder, _| Ok(builder.truth(false)));
        }
    };
    let all = argument.items().iter().try_fold(builder.truth(op == Logic::And), |all, item| {
        builder.as_condition(item).map(|item| builder.logic(op, all, item))
    });
    all.map(Value::from)
}

fn convert(builder: &mut Builder, value: &Value, from: ScalarKind, to: ScalarKind) -> Result<Value> {
    match (from, to) {
        (_, ScalarKind::Bool) => builder.broadcast([value], &mut |builder, [x]| Ok(builder.truthy(x))),
        (ScalarKind::Bool, _) => builder.broadcast([value], &mut |builder, [x]| Ok(builder.numeric(x))),
        (ScalarKind::Float | ScalarKind::AbstractFloat, ScalarKind::Sint | ScalarKind::Uint) => {
            builder.apply(Function::Trunc, [value])
        }
        _ => builder.map([value], |builder, [x]| math::round_constant(builder, x, to)),
    }
}
