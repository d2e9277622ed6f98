//! Python's expressions. A vector here is a tuple or a list, on which arithmetic is refused.

use std::rc::Rc;

use ruff_python_ast::{
    BoolOp, CmpOp, Comprehension, Expr, ExprBoolOp, ExprCompare, ExprSubscript, Number, Operator, UnaryOp,
};

use super::namespace::Namespace;
use super::{Frame, Lowering, Object, library, span};
use crate::builder::{Function, Relation, Value, Walker};
use turaco_core::graph::{Binary, Logic, NodeId, Unary};
use turaco_core::{Result, Span};

impl<'a> Lowering<'a> {
    pub fn evaluate(&mut self, expression: &'a Expr) -> Result<Value> {
        let place = span(expression);
        self.descend(place, |this| match expression {
            Expr::NumberLiteral(literal) => {
                let number = match &literal.value {
                    Number::Float(number) => Some(*number),
                    Number::Int(whole) => whole.to_string().replace('_', "").parse().ok(),
                    Number::Complex { .. } => None,
                };
                let number = number.ok_or_else(|| this.refuse(expression, "this number", "write a real number"))?;
                Ok(this.builder.number(number).into())
            }
            Expr::BooleanLiteral(literal) => Ok(this.builder.truth(literal.value).into()),
            Expr::Name(_) | Expr::Attribute(_) => match this.resolve(expression)? {
                Object::Value(value) => Ok(value),
                Object::Library(name) if let Some(number) = library::constant(&name) => {
                    Ok(this.builder.number(number).into())
                }
                Object::Library(name) => Err(this.refuse(expression, &format!("`{name}` as a value"), "use a number")),
                Object::Function(..) => Err(this.refuse(expression, "a function as a value", "call it")),
            },
            Expr::Tuple(tuple) => this.tuple(&tuple.elts, place),
            Expr::List(list) => this.tuple(&list.elts, place),
            Expr::ListComp(list) => this.comprehension(&list.elt, &list.generators, place),
            Expr::Generator(generator) => this.comprehension(&generator.elt, &generator.generators, place),
            Expr::Subscript(subscript) => this.subscript(subscript),
            Expr::BinOp(_) => this.chain(expression),
            Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => {
                this.condition(&unary.operand).map(|holds| this.builder.not(holds).into())
            }
            Expr::UnaryOp(unary) if unary.op != UnaryOp::Invert => {
                let operand = this.evaluate(&unary.operand)?;
                let x = this.number(&operand, place)?;
                Ok(if unary.op == UnaryOp::USub { this.builder.unary(Unary::Neg, x) } else { x }.into())
            }
            Expr::Compare(comparison) => this.comparison(comparison).map(Value::from),
            Expr::BoolOp(operation) => this.logic(operation, false).map(Value::from),
            Expr::If(choice) => {
                let holds = this.condition(&choice.test)?;
                this.conditional(holds, |this, holds| this.evaluate(if holds { &choice.body } else { &choice.orelse }))
            }
            Expr::Call(call) => this.call(call),
            Expr::Named(named) => {
                let value = this.evaluate(&named.value)?;
                this.assign(&named.target, value.clone()).map(|()| value)
            }
            _ => {
                let what = match expression {
                    Expr::StringLiteral(_) | Expr::FString(_) | Expr::BytesLiteral(_) => "a string",
                    Expr::Dict(_) | Expr::DictComp(_) => "a dictionary",
                    Expr::NoneLiteral(_) => "`None`",
                    _ => "this kind of expression",
                };
                Err(this.refuse(expression, what, "use numbers, conditions and tuples"))
            }
        })
    }

    /// `True` and `False` count as 1 and 0.
    pub fn number(&mut self, value: &Value, place: Span) -> Result<NodeId> {
        match value {
            Value::Scalar(id) => Ok(self.builder.at(place).numeric(*id)),
            Value::Vector(_) => Err(self
                .builder
                .at(place)
                .error("expected a number, but this is a tuple or a list", "work item by item")),
        }
    }

    pub fn condition(&mut self, expression: &'a Expr) -> Result<NodeId> {
        let place = span(expression);
        let value = match expression {
            Expr::BoolOp(operation) => self.descend(place, |this| this.logic(operation, true))?.into(),
            _ => self.evaluate(expression)?,
        };
        match value {
            Value::Scalar(id) => Ok(self.builder.at(place).truthy(id)),
            Value::Vector(_) => self.builder.at(place).as_condition(&value),
        }
    }

    /// `and` and `or` give one of their operands, which only a test may treat as a truth value if it is a number.
    fn logic(&mut self, operation: &'a ExprBoolOp, is_test: bool) -> Result<NodeId> {
        let op = if operation.op == BoolOp::And { Logic::And } else { Logic::Or };
        let start = self.builder.truth(op == Logic::And);
        operation.values.iter().try_fold(start, |all, operand| {
            self.short_circuit(op, all, |this| {
                if is_test {
                    return this.condition(operand);
                }
                let value = this.evaluate(operand)?;
                this.builder.at(span(operand)).as_condition(&value)
            })
        })
    }

    fn comparison(&mut self, comparison: &'a ExprCompare) -> Result<NodeId> {
        let (first, place) = (self.evaluate(&comparison.left)?, span(comparison));
        let (mut left, mut all) = (self.number(&first, place)?, self.builder.truth(true));
        for (op, right) in comparison.ops.iter().zip(&comparison.comparators) {
            all = self.short_circuit(Logic::And, all, |this| {
                let relation = match op {
                    CmpOp::Lt => Relation::Less,
                    CmpOp::LtE => Relation::LessEqual,
                    CmpOp::Gt => Relation::Greater,
                    CmpOp::GtE => Relation::GreaterEqual,
                    CmpOp::Eq => Relation::Equal,
                    CmpOp::NotEq => Relation::NotEqual,
                    CmpOp::Is | CmpOp::IsNot | CmpOp::In | CmpOp::NotIn => {
                        return Err(this.refuse(comparison, &format!("`{op}`"), "compare numbers with `==` or `<`"));
                    }
                };
                let right = this.evaluate(right)?;
                let right = this.number(&right, place)?;
                Ok(this.builder.compare(relation, std::mem::replace(&mut left, right), right))
            })?;
        }
        Ok(all)
    }

    /// Walks down the left side by a loop, so that a long sum is not a deep one.
    fn chain(&mut self, mut first: &'a Expr) -> Result<Value> {
        let mut operations = Vec::new();
        while let Expr::BinOp(operation) = first {
            operations.push(operation);
            first = &operation.left;
        }
        let first = self.evaluate(first)?;
        operations.into_iter().rev().try_fold(first, |left, operation| {
            let right = self.evaluate(&operation.right)?;
            self.operate(operation.op, &left, &right, span(operation))
        })
    }

    pub fn operate(&mut self, operator: Operator, a: &Value, b: &Value, place: Span) -> Result<Value> {
        let function = match operator {
            Operator::Add => Function::Binary(Binary::Add),
            Operator::Sub => Function::Binary(Binary::Sub),
            Operator::Mult => Function::Binary(Binary::Mul),
            Operator::Div | Operator::FloorDiv => Function::Binary(Binary::Div),
            Operator::Pow => Function::Binary(Binary::Pow),
            Operator::Mod => Function::FloorMod,
            Operator::BitAnd | Operator::BitOr => {
                let (a, b) = (self.builder.at(place).as_condition(a)?, self.builder.as_condition(b)?);
                return Ok(self
                    .builder
                    .logic(if operator == Operator::BitAnd { Logic::And } else { Logic::Or }, a, b)
                    .into());
            }
            Operator::BitXor | Operator::LShift | Operator::RShift | Operator::MatMult => {
                let advice = if operator == Operator::BitXor { "write a power as `**`" } else { "use arithmetic" };
                return Err(self.builder.at(place).error(&format!("`{operator}` is not supported"), advice));
            }
        };
        let (a, b) = (self.number(a, place)?, self.number(b, place)?);
        let value = self.builder.apply(function, [&a.into(), &b.into()])?;
        if operator == Operator::FloorDiv {
            self.builder.apply(Function::Unary(Unary::Floor), [&value])
        } else {
            Ok(value)
        }
    }

    /// The values of a list of expressions, with each `*tuple` spread out.
    pub fn evaluate_all(&mut self, expressions: &'a [Expr]) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        for expression in expressions {
            match expression {
                Expr::Starred(starred) => values.extend(self.sequence(&starred.value)?.items(&mut self.builder)?),
                _ => values.push(self.evaluate(expression)?),
            }
        }
        Ok(values)
    }

    fn tuple(&mut self, items: &'a [Expr], place: Span) -> Result<Value> {
        let items = self.evaluate_all(items)?;
        self.builder.at(place).vector(items)
    }

    fn subscript(&mut self, subscript: &'a ExprSubscript) -> Result<Value> {
        let (whole, place) = (self.evaluate(&subscript.value)?, span(subscript));
        let length = library::items(self.builder.at(place), &whole)?.len() as i64;
        let mut index = |index: &'a Expr| -> Result<i64> {
            let value = self.evaluate(index)?;
            let index = self.builder.at(span(index)).as_integer(&value, "an index")?;
            Ok(if index < 0 { index + length } else { index })
        };
        match &*subscript.slice {
            Expr::Slice(slice) if slice.step.is_none() => {
                let start = slice.lower.as_deref().map_or(Ok(0), &mut index)?.clamp(0, length);
                let end = slice.upper.as_deref().map_or(Ok(length), &mut index)?.clamp(start, length);
                self.builder.at(place).vector(whole.items()[start as usize..end as usize].to_vec())
            }
            position => index(position).and_then(|position| self.builder.item(&whole, position)),
        }
    }

    fn comprehension(&mut self, element: &'a Expr, clauses: &'a [Comprehension], place: Span) -> Result<Value> {
        let namespace = Rc::new(Namespace::of_targets(clauses.iter().map(|clause| &clause.target)));
        let (first, mut items) = (self.builder.declare(namespace.variables), Vec::new());
        let frame = Rc::new(Frame { namespace, first, parent: Some(self.frame.clone()) });
        self.generate(element, clauses, &frame, &mut items)?;
        self.builder.release(first);
        self.builder.at(place).vector(items)
    }

    /// The outermost sequence is evaluated outside `frame`, as in Python.
    fn generate(
        &mut self,
        element: &'a Expr,
        clauses: &'a [Comprehension],
        frame: &Rc<Frame<'a>>,
        items: &mut Vec<Value>,
    ) -> Result<()> {
        let Some((clause, inner)) = clauses.split_first() else {
            items.push(self.evaluate(element)?);
            return self.builder.check_extent(items.len(), 1);
        };
        let sequence = self.sequence(&clause.iter)?;
        self.within(frame.clone(), |this| {
            'items: for turn in 0.. {
                let Some(item) = sequence.get(&mut this.builder, turn) else { break };
                this.assign(&clause.target, item)?;
                for filter in &clause.ifs {
                    let holds = this.condition(filter)?;
                    match this.builder.decided(holds) {
                        Some(true) => {}
                        Some(false) => continue 'items,
                        None => return Err(this.refuse(filter, "a filter that depends on the inputs", "use a loop")),
                    }
                }
                this.descend(span(clause), |this| this.generate(element, inner, frame, items))?;
            }
            Ok(())
        })
    }
}
