//! Python's expressions.

use std::rc::Rc;

use num_bigint::BigInt;
use num_traits::Num;
use ruff_python_ast::{
    self as ast, BoolOp, Expr, ExprBoolOp, ExprCompare, ExprDict, ExprFString, FStringPart, InterpolatedStringElement,
    UnaryOp,
};

use super::Reader;
use super::number::Number;
use super::object::Object;
use super::refusal::Flow;
use turaco_core::graph::{Logic, NodeId};

impl<'a> Reader<'a> {
    pub fn evaluate(&mut self, expression: &'a Expr) -> Flow<Object> {
        self.deeper(expression, |this| match expression {
            Expr::NumberLiteral(literal) => this.literal(&literal.value),
            Expr::BooleanLiteral(literal) => Ok(literal.value.into()),
            Expr::NoneLiteral(_) => Ok(Object::None),
            Expr::EllipsisLiteral(_) => Ok(Object::library("builtins.Ellipsis")),
            Expr::StringLiteral(literal) => Ok(literal.value.to_str().into()),
            Expr::FString(text) => this.formatted(text),
            Expr::Name(name) => this.load(&name.id),
            Expr::Attribute(attribute) => {
                let owner = this.evaluate(&attribute.value)?;
                this.at(expression).attribute(&owner, &attribute.attr)
            }
            Expr::Tuple(tuple) => this.evaluate_all(&tuple.elts).map(Object::tuple),
            Expr::List(list) => this.evaluate_all(&list.elts).and_then(|items| this.list(items)),
            Expr::Set(set) => {
                let items = Object::tuple(this.evaluate_all(&set.elts)?);
                this.at(expression).ask_about("a set", "call", vec![Object::library("builtins.set"), items])
            }
            Expr::Dict(dict) => this.dictionary(dict),
            Expr::ListComp(list) => {
                this.comprehension(&[&list.elt], &list.generators).map(|items| Object::List(this.lasting(items)))
            }
            Expr::DictComp(dict) if let Some(key) = &dict.key => {
                let pairs = this.comprehension(&[key, &dict.value], &dict.generators)?;
                this.call_library("builtins.dict", vec![pairs])
            }
            Expr::Generator(generator) => this.generator(generator),
            Expr::Lambda(lambda) => this.lambda(lambda),
            Expr::Subscript(item) => {
                let (whole, key) = (this.evaluate(&item.value)?, this.evaluate(&item.slice)?);
                this.at(expression).item(&whole, &key)
            }
            Expr::Slice(slice) => {
                let mut bound = |bound: &'a Option<Box<Expr>>| {
                    bound.as_ref().map_or(Ok(Object::None), |bound| this.evaluate(bound))
                };
                Ok(Object::Slice(Rc::new([bound(&slice.lower)?, bound(&slice.upper)?, bound(&slice.step)?])))
            }
            Expr::BinOp(_) => this.chain(expression),
            Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => {
                let fails = this.condition(&unary.operand).map(|holds| this.opposite(holds))?;
                Ok(this.boolean(fails).into())
            }
            Expr::UnaryOp(unary) => {
                let operand = this.evaluate(&unary.operand)?;
                this.at(expression).operate_on(unary.op, &operand)
            }
            Expr::Compare(comparison) => this.comparison(comparison),
            Expr::BoolOp(operation) => this.logic(operation, false),
            Expr::If(choice) => {
                let holds = this.condition(&choice.test)?;
                this.branch(holds, |this, holds| this.evaluate(if holds { &choice.body } else { &choice.orelse }))
            }
            Expr::Call(call) => this.call_expression(call),
            Expr::Named(named) => {
                let value = this.evaluate(&named.value)?;
                this.assign(&named.target, value.clone()).map(|()| value)
            }
            Expr::Yield(given) if let Some(list) = this.context.call.as_ref().and_then(|call| call.yielded.clone()) => {
                let value = given.value.as_ref().map_or(Ok(Object::None), |value| this.evaluate(value))?;
                this.call_method(&list, "append", vec![value])
            }
            _ => this.unsupported("this kind of expression"),
        })
    }

    fn literal(&self, literal: &ast::Number) -> Flow<Object> {
        let whole = match literal {
            ast::Number::Float(value) => return Ok(Number::float(*value).into()),
            ast::Number::Int(whole) if let Some(small) = whole.as_u64() => return Ok(Number::int(small).into()),
            ast::Number::Int(whole) => whole.to_string().to_lowercase(),
            ast::Number::Complex { .. } => {
                return self.refuse("a complex number is not supported", "write a real number");
            }
        };
        let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)]
            .into_iter()
            .find_map(|(prefix, radix)| Some((whole.strip_prefix(prefix)?, radix)));
        let (digits, radix) = prefixed.unwrap_or((&whole, 10));
        BigInt::from_str_radix(digits, radix)
            .map_or_else(|_| self.unsupported("this number"), |whole| Ok(Number::int(whole).into()))
    }

    /// Text that cannot be worked out is refused only if it is used, since most is for messages.
    fn formatted(&mut self, text: &'a ExprFString) -> Flow<Object> {
        let mut whole = Some(String::new());
        for part in &text.value {
            let elements = match part {
                FStringPart::Literal(literal) => {
                    whole.iter_mut().for_each(|whole| whole.push_str(literal));
                    continue;
                }
                FStringPart::FString(inner) => &inner.elements,
            };
            for element in elements {
                let piece: Object = match element {
                    InterpolatedStringElement::Literal(literal) => (*literal.value).into(),
                    InterpolatedStringElement::Interpolation(field) => {
                        let value = self.evaluate(&field.expression)?;
                        let is_plain =
                            field.format_spec.is_none() && field.debug_text.is_none() && field.conversion.is_none();
                        self.text_of(if is_plain { &value } else { &Object::Unbound })
                    }
                };
                whole = whole.filter(|_| matches!(piece, Object::Text(_))).map(|whole| whole + piece.text());
                self.check_length(whole.as_ref().map_or(0, String::len))?;
            }
        }
        Ok(whole.map_or_else(|| self.text_of(&Object::Unbound), |whole| whole.as_str().into()))
    }

    /// Python's `str`, for strings and constant integers.
    pub fn text_of(&self, object: &Object) -> Object {
        match object {
            Object::Text(_) => object.clone(),
            Object::Number(number)
                if !number.is_bool()
                    && let Some(whole) = number.whole() =>
            {
                whole.to_string().as_str().into()
            }
            _ => Object::Unread(self.refusal("this text cannot be worked out", "")),
        }
    }

    fn dictionary(&mut self, display: &'a ExprDict) -> Flow<Object> {
        let dict = Object::Dict(self.lasting(Object::tuple(Vec::new())));
        for item in &display.items {
            match (item.key.as_ref().map(|key| self.evaluate(key)).transpose()?, self.evaluate(&item.value)?) {
                (Some(key), value) => self.set_item(&dict, &key, &value)?,
                (None, others) => _ = self.call_method(&dict, "update", vec![others])?,
            }
        }
        Ok(dict)
    }

    /// The values of a list of expressions, with each `*sequence` spread out.
    pub fn evaluate_all(&mut self, expressions: &'a [Expr]) -> Flow<Vec<Object>> {
        let mut values = Vec::with_capacity(expressions.len());
        for expression in expressions {
            match expression {
                Expr::Starred(starred) => {
                    values.extend(self.evaluate(&starred.value).and_then(|all| self.items(&all))?)
                }
                _ => values.push(self.evaluate(expression)?),
            }
            self.check_length(values.len())?;
        }
        Ok(values)
    }

    pub fn condition(&mut self, expression: &'a Expr) -> Flow<NodeId> {
        let value = match expression {
            Expr::BoolOp(operation) => self.deeper(expression, |this| this.logic(operation, true))?,
            _ => self.evaluate(expression)?,
        };
        self.at(expression).truth(&value)
    }

    /// `first and second`, where the second is read only for the rows that need it.
    pub fn both(&mut self, first: NodeId, second: impl FnOnce(&mut Self) -> Flow<NodeId>) -> Flow<NodeId> {
        let second = self.guarded(first, second)?.unwrap_or_else(|| self.builder.truth(false));
        Ok(self.builder.logic(Logic::And, first, second))
    }

    /// `and` and `or` give one of their operands. A test needs only its truth.
    fn logic(&mut self, operation: &'a ExprBoolOp, is_test: bool) -> Flow<Object> {
        let operand = |this: &mut Self, operand: &'a Expr| match is_test {
            true => this.condition(operand).map(|holds| this.boolean(holds).into()),
            false => this.evaluate(operand),
        };
        let first = operand(self, &operation.values[0])?;
        operation.values[1..]
            .iter()
            .try_fold(first, |left, right| self.at(operation).and_or(operation.op, left, |this| operand(this, right)))
    }

    fn and_or(&mut self, op: BoolOp, left: Object, right: impl FnOnce(&mut Self) -> Flow<Object>) -> Flow<Object> {
        let holds = self.truth(&left)?;
        let goes_on = if op == BoolOp::And { holds } else { self.builder.not(holds) };
        let Some(right) = self.guarded(goes_on, right)? else { return Ok(left) };
        let left = match left {
            Object::Number(number) if number.is_bool() => Number::bool(op == BoolOp::Or).with(number.flavour).into(),
            other => other,
        };
        Ok(if op == BoolOp::And { self.merge(holds, &right, &left) } else { self.merge(holds, &left, &right) })
    }

    fn comparison(&mut self, comparison: &'a ExprCompare) -> Flow<Object> {
        let mut left = self.evaluate(&comparison.left)?;
        comparison.ops.iter().zip(&comparison.comparators).try_fold(true.into(), |all, (&op, right)| {
            self.and_or(BoolOp::And, all, |this| {
                // Only membership is asked of a set here, so a tuple serves.
                let right = match right {
                    Expr::Set(set) if matches!(op, ast::CmpOp::In | ast::CmpOp::NotIn) => {
                        Object::tuple(this.evaluate_all(&set.elts)?)
                    }
                    _ => this.evaluate(right)?,
                };
                let result = this.at(comparison).compare(op, &left, &right);
                left = right;
                result
            })
        })
    }

    /// Walks down the left side by a loop, so that a long sum is not a deep one.
    fn chain(&mut self, mut first: &'a Expr) -> Flow<Object> {
        let mut operations = Vec::new();
        while let Expr::BinOp(operation) = first {
            operations.push(operation);
            first = &operation.left;
        }
        let first = self.evaluate(first)?;
        operations.into_iter().rev().try_fold(first, |left, operation| {
            let right = self.evaluate(&operation.right)?;
            self.at(operation).operate(operation.op, &left, &right)
        })
    }
}
