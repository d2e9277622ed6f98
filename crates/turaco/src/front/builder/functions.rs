//! The functions that source text can call, written in the graph's few operators.

use super::{Builder, Relation, Value};
use crate::Result;
use crate::graph::{Binary, NodeId, Unary};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Unary(Unary),
    Binary(Binary),
    Recip,
    Abs,
    Min,
    Max,
    Clamp,
    Step,
    Smoothstep,
    Mix,
    /// A choice that is not a branch.
    Select,
    Dot,
    Cross,
    Length,
    Normalize,
}

impl Builder<'_> {
    /// Calls a function, which messages call `name`.
    pub fn call(&mut self, function: Function, name: &str, arguments: &[Value]) -> Result<Value> {
        macro_rules! each {
            ($scalar:expr) => {
                self.map(self.arguments(name, arguments)?, $scalar)
            };
        }
        match function {
            Function::Unary(op) => each!(|this, [x]| this.unary(op, x)),
            Function::Binary(op) => each!(|this, [a, b]| this.binary(op, a, b)),
            Function::Recip => each!(|this, [x]| this.with(1.0, Binary::Div, x)),
            Function::Abs => each!(|this, [x]| this.abs(x)),
            Function::Min => each!(|this, [a, b]| this.extreme(Relation::Less, a, b)),
            Function::Max => each!(|this, [a, b]| this.extreme(Relation::Greater, a, b)),
            Function::Clamp => each!(|this, [x, low, high]| this.clamp(x, low, high)),
            Function::Step => each!(|this, [edge, x]| this.step(edge, x)),
            Function::Smoothstep => each!(|this, [low, high, x]| this.smoothstep(low, high, x)),
            Function::Mix => each!(|this, [a, b, t]| this.mix(a, b, t)),
            Function::Select => {
                let [condition, then, otherwise] = self.arguments(name, arguments)?;
                let condition = self.as_condition(condition)?;
                self.map([then, otherwise], |this, [then, otherwise]| this.select(condition, then, otherwise))
            }
            Function::Dot => self.arguments(name, arguments).and_then(|[a, b]| self.dot(a, b)),
            Function::Cross => self.arguments(name, arguments).and_then(|[a, b]| self.cross(a, b)),
            Function::Length => self.arguments(name, arguments).and_then(|[v]| self.length(v)),
            Function::Normalize => {
                let [v] = self.arguments(name, arguments)?;
                let length = self.length(v)?;
                self.arithmetic(Binary::Div, v, &length)
            }
        }
    }

    pub fn check_arity(&self, name: &str, expected: usize, given: usize) -> Result<()> {
        if expected == given {
            return Ok(());
        }
        let plural = if expected == 1 { "" } else { "s" };
        let problem = format!("`{name}` takes {expected} argument{plural}, but is given {given}");
        Err(self.error(&problem, &format!("pass {expected}")))
    }

    pub fn arguments<'v, const N: usize>(&self, name: &str, arguments: &'v [Value]) -> Result<[&'v Value; N]> {
        self.check_arity(name, N, arguments.len())?;
        Ok(std::array::from_fn(|index| &arguments[index]))
    }

    pub fn arithmetic(&mut self, op: Binary, a: &Value, b: &Value) -> Result<Value> {
        self.map([a, b], |this, [a, b]| this.binary(op, a, b))
    }

    /// `constant op x`.
    pub fn with(&mut self, constant: f64, op: Binary, x: NodeId) -> NodeId {
        let constant = self.number(constant);
        self.binary(op, constant, x)
    }

    pub fn abs(&mut self, x: NodeId) -> NodeId {
        let zero = self.number(0.0);
        let (negative, negated) = (self.compare(Relation::Less, x, zero), self.unary(Unary::Neg, x));
        self.choose(negative, negated, x)
    }

    /// `a` if it stands in this relation to `b`, else `b`.
    pub fn extreme(&mut self, relation: Relation, a: NodeId, b: NodeId) -> NodeId {
        let holds = self.compare(relation, a, b);
        self.choose(holds, a, b)
    }

    pub fn clamp(&mut self, x: NodeId, low: NodeId, high: NodeId) -> NodeId {
        let raised = self.extreme(Relation::Greater, x, low);
        self.extreme(Relation::Less, raised, high)
    }

    fn step(&mut self, edge: NodeId, x: NodeId) -> NodeId {
        let (below, zero, one) = (self.compare(Relation::Less, x, edge), self.number(0.0), self.number(1.0));
        self.choose(below, zero, one)
    }

    fn smoothstep(&mut self, low: NodeId, high: NodeId, x: NodeId) -> NodeId {
        let (offset, width) = (self.binary(Binary::Sub, x, low), self.binary(Binary::Sub, high, low));
        let (ratio, zero, one) = (self.binary(Binary::Div, offset, width), self.number(0.0), self.number(1.0));
        let t = self.clamp(ratio, zero, one);
        let (square, twice) = (self.binary(Binary::Mul, t, t), self.with(2.0, Binary::Mul, t));
        let slope = self.with(3.0, Binary::Sub, twice);
        self.binary(Binary::Mul, square, slope)
    }

    fn mix(&mut self, a: NodeId, b: NodeId, t: NodeId) -> NodeId {
        let rest = self.with(1.0, Binary::Sub, t);
        let (from_a, from_b) = (self.binary(Binary::Mul, a, rest), self.binary(Binary::Mul, b, t));
        self.binary(Binary::Add, from_a, from_b)
    }

    pub fn dot(&mut self, a: &Value, b: &Value) -> Result<Value> {
        if a.items().len() != b.items().len() {
            let problem = format!("shape mismatch: a dot product of {} and {}", self.describe(a), self.describe(b));
            return Err(self.error(&problem, "give them the same length"));
        }
        let products = self.arithmetic(Binary::Mul, a, b)?.leaves();
        let sum = products.into_iter().reduce(|sum, product| self.binary(Binary::Add, sum, product));
        Ok(sum.unwrap_or_else(|| self.number(0.0)).into())
    }

    pub fn length(&mut self, v: &Value) -> Result<Value> {
        let square = self.dot(v, v)?;
        self.map([&square], |this, [square]| this.unary(Unary::Sqrt, square))
    }

    fn cross(&mut self, a: &Value, b: &Value) -> Result<Value> {
        if let Some(wrong) = [a, b].into_iter().find(|vector| vector.items().len() != 3) {
            let problem = format!("shape mismatch: a cross product of {}", self.describe(wrong));
            return Err(self.error(&problem, "give it two vectors of 3"));
        }
        let (a, b) = (a.items(), b.items());
        let components = [(1, 2), (2, 0), (0, 1)].into_iter().map(|(i, j)| {
            let forward = self.arithmetic(Binary::Mul, &a[i], &b[j])?;
            let backward = self.arithmetic(Binary::Mul, &a[j], &b[i])?;
            self.arithmetic(Binary::Sub, &forward, &backward)
        });
        let components = components.collect::<Result<_>>()?;
        self.vector(components)
    }
}
