//! Derivatives along one direction, over any other domain.

use std::f64::consts::{LOG2_E, LOG10_E};

use super::Domain;
use crate::graph::{Binary, Comparison, Logic, Table, Unary};

/// A value with its derivative. `None` is a derivative known to be zero, which stays zero beside an infinite factor.
#[derive(Clone, Debug)]
pub struct Tangent<V> {
    pub value: V,
    pub slope: Option<V>,
}

/// Differentiates with respect to one input column.
pub struct Dual<D> {
    pub inner: D,
    pub column: usize,
}

impl<V> Tangent<V> {
    fn flat(value: V) -> Self {
        Self { value, slope: None }
    }
}

impl<D: Domain<Value: Clone>> Dual<D> {
    /// `constant op x`.
    fn with(&mut self, constant: f64, op: Binary, x: &D::Value) -> D::Value {
        let constant = self.inner.number(constant);
        self.inner.binary(op, &constant, x)
    }

    /// `1 op x²`.
    fn one_and_square(&mut self, op: Binary, x: &D::Value) -> D::Value {
        let square = self.inner.binary(Binary::Mul, x, x);
        self.with(1.0, op, &square)
    }

    /// The derivative of `y = op(x)`.
    fn derivative(&mut self, op: Unary, x: &D::Value, y: &D::Value) -> Option<D::Value> {
        Some(match op {
            Unary::Neg => self.inner.number(-1.0),
            Unary::Sin => self.inner.unary(Unary::Cos, x),
            Unary::Cos => {
                let sine = self.inner.unary(Unary::Sin, x);
                self.inner.unary(Unary::Neg, &sine)
            }
            Unary::Tan => self.one_and_square(Binary::Add, y),
            Unary::Asin | Unary::Acos => {
                let rest = self.one_and_square(Binary::Sub, x);
                let root = self.inner.unary(Unary::Sqrt, &rest);
                self.with(if op == Unary::Asin { 1.0 } else { -1.0 }, Binary::Div, &root)
            }
            Unary::Atan => {
                let sum = self.one_and_square(Binary::Add, x);
                self.with(1.0, Binary::Div, &sum)
            }
            Unary::Sinh => self.inner.unary(Unary::Cosh, x),
            Unary::Cosh => self.inner.unary(Unary::Sinh, x),
            Unary::Tanh => self.one_and_square(Binary::Sub, y),
            Unary::Exp => y.clone(),
            Unary::Ln => self.with(1.0, Binary::Div, x),
            Unary::Log2 => self.with(LOG2_E, Binary::Div, x),
            Unary::Log10 => self.with(LOG10_E, Binary::Div, x),
            Unary::Log1p => {
                let sum = self.with(1.0, Binary::Add, x);
                self.with(1.0, Binary::Div, &sum)
            }
            Unary::Sqrt => self.with(0.5, Binary::Div, y),
            Unary::Floor => return None,
        })
    }

    /// The derivative of `y = a op b` with respect to `a` or to `b`.
    fn partial(&mut self, op: Binary, by_first: bool, a: &D::Value, b: &D::Value, y: &D::Value) -> D::Value {
        match (op, by_first) {
            (Binary::Add, _) | (Binary::Sub | Binary::Mod, true) => self.inner.number(1.0),
            (Binary::Sub, false) => self.inner.number(-1.0),
            (Binary::Mul, true) => b.clone(),
            (Binary::Mul, false) => a.clone(),
            (Binary::Div, true) => self.with(1.0, Binary::Div, b),
            (Binary::Div, false) => {
                let ratio = self.inner.binary(Binary::Div, y, b);
                self.inner.unary(Unary::Neg, &ratio)
            }
            (Binary::Pow, true) => {
                let lowered = self.with(-1.0, Binary::Add, b);
                let power = self.inner.binary(Binary::Pow, a, &lowered);
                self.inner.binary(Binary::Mul, b, &power)
            }
            (Binary::Pow, false) => {
                // At a = 0 the power is flat in b, where y·ln a would be NaN.
                let (zero, log) = (self.inner.number(0.0), self.inner.unary(Unary::Ln, a));
                let flat = self.inner.compare(Comparison::Equal, y, &zero);
                let slope = self.inner.binary(Binary::Mul, y, &log);
                self.inner.select(&flat, &zero, &slope)
            }
            (Binary::Mod, false) => {
                let removed = self.inner.binary(Binary::Sub, y, a);
                self.inner.binary(Binary::Div, &removed, b)
            }
            (Binary::Hypot, _) => self.inner.binary(Binary::Div, if by_first { a } else { b }, y),
            (Binary::Unknown, _) => y.clone(),
            (Binary::Atan2, _) => {
                let squares = [a, b].map(|x| self.inner.binary(Binary::Mul, x, x));
                let norm = self.inner.binary(Binary::Add, &squares[0], &squares[1]);
                let top = if by_first { b.clone() } else { self.inner.unary(Unary::Neg, a) };
                self.inner.binary(Binary::Div, &top, &norm)
            }
        }
    }
}

impl<D: Domain<Value: Clone>> Domain for Dual<D> {
    type Value = Tangent<D::Value>;

    fn input(&mut self, column: usize) -> Self::Value {
        Tangent { value: self.inner.input(column), slope: (column == self.column).then(|| self.inner.number(1.0)) }
    }

    fn number(&mut self, value: f64) -> Self::Value {
        Tangent::flat(self.inner.number(value))
    }

    fn truth(&mut self, value: bool) -> Self::Value {
        Tangent::flat(self.inner.truth(value))
    }

    fn unary(&mut self, op: Unary, x: &Self::Value) -> Self::Value {
        let value = self.inner.unary(op, &x.value);
        let slope = x.slope.as_ref().and_then(|slope| {
            let derivative = self.derivative(op, &x.value, &value)?;
            Some(self.inner.binary(Binary::Mul, &derivative, slope))
        });
        Tangent { value, slope }
    }

    fn binary(&mut self, op: Binary, a: &Self::Value, b: &Self::Value) -> Self::Value {
        let value = self.inner.binary(op, &a.value, &b.value);
        let parts = [(a, true), (b, false)].map(|(operand, by_first)| {
            let slope = operand.slope.as_ref()?;
            let partial = self.partial(op, by_first, &a.value, &b.value, &value);
            Some(self.inner.binary(Binary::Mul, &partial, slope))
        });
        let slope = parts.into_iter().flatten().reduce(|a, b| self.inner.binary(Binary::Add, &a, &b));
        Tangent { value, slope }
    }

    fn compare(&mut self, op: Comparison, a: &Self::Value, b: &Self::Value) -> Self::Value {
        Tangent::flat(self.inner.compare(op, &a.value, &b.value))
    }

    fn logic(&mut self, op: Logic, a: &Self::Value, b: &Self::Value) -> Self::Value {
        Tangent::flat(self.inner.logic(op, &a.value, &b.value))
    }

    fn not(&mut self, x: &Self::Value) -> Self::Value {
        Tangent::flat(self.inner.not(&x.value))
    }

    fn lookup(&mut self, table: Table, index: &Self::Value) -> Self::Value {
        Tangent::flat(self.inner.lookup(table, &index.value))
    }

    fn select(&mut self, condition: &Self::Value, then: &Self::Value, otherwise: &Self::Value) -> Self::Value {
        let slope = (then.slope.is_some() || otherwise.slope.is_some()).then(|| {
            let [then, otherwise] =
                [then, otherwise].map(|x| x.slope.clone().unwrap_or_else(|| self.inner.number(0.0)));
            self.inner.select(&condition.value, &then, &otherwise)
        });
        Tangent { value: self.inner.select(&condition.value, &then.value, &otherwise.value), slope }
    }
}
