//! Scalars and nested vectors, and operations that act on each of their components.

use std::rc::Rc;

use super::{Builder, Relation};
use turaco_core::graph::{Node, NodeId, Table};
use turaco_core::{Result, limits};

/// Tuples, matrices, arrays and structs are all vectors, whose items may differ in shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    /// A number or a truth value, as the node has it.
    Scalar(NodeId),
    Vector(Rc<Vec<Value>>),
}

impl From<NodeId> for Value {
    fn from(id: NodeId) -> Self {
        Self::Scalar(id)
    }
}

impl Value {
    /// A vector's items; a scalar is its own one item.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::Scalar(_) => std::slice::from_ref(self),
            Self::Vector(items) => items,
        }
    }

    /// Every scalar, in order.
    pub fn leaves(&self) -> Vec<NodeId> {
        match self {
            Self::Scalar(id) => vec![*id],
            Self::Vector(items) => items.iter().flat_map(Self::leaves).collect(),
        }
    }

    /// The number of scalars, and of vectors inside one another. An empty vector counts as a scalar, since it takes
    /// as long to walk.
    pub(super) fn extent(&self) -> (usize, usize) {
        match self {
            Self::Scalar(_) => (1, 0),
            Self::Vector(items) => {
                let extents = items.iter().map(Self::extent);
                let (width, depth) = extents.fold((0, 0), |all, item| (all.0 + item.0, all.1.max(item.1)));
                (width.max(1), depth + 1)
            }
        }
    }
}

impl Builder<'_> {
    /// The value's shape, for messages.
    pub fn describe(&self, value: &Value) -> String {
        match value {
            Value::Scalar(id) if self.is_truth(*id) => "a condition".to_owned(),
            Value::Scalar(_) => "a number".to_owned(),
            Value::Vector(items) => match items.first() {
                Some(Value::Vector(inner)) => format!("a vector of {} vectors of {}", items.len(), inner.len()),
                _ => format!("a vector of {}", items.len()),
            },
        }
    }

    pub fn vector(&mut self, items: Vec<Value>) -> Result<Value> {
        // Measured item by item, so that the walk stops as soon as the limit is passed.
        let (mut width, mut depth) = (0, 0);
        for item in &items {
            let extent = item.extent();
            (width, depth) = (width + extent.0, depth.max(extent.1));
            self.check_extent(width, depth + 1)?;
        }
        self.spend(1 + width / 4)?;
        Ok(Value::Vector(Rc::new(items)))
    }

    pub fn vector_of(&mut self, scalars: impl IntoIterator<Item = NodeId>) -> Result<Value> {
        self.vector(scalars.into_iter().map(Value::Scalar).collect())
    }

    /// `count` copies of a value.
    pub fn repeated(&mut self, item: &Value, count: usize) -> Result<Value> {
        self.check_extent(count, 1)?;
        self.vector(vec![item.clone(); count])
    }

    pub fn check_extent(&self, width: usize, depth: usize) -> Result<()> {
        if width > limits::VECTOR_WIDTH {
            let problem = format!("a vector may hold at most {} numbers", limits::VECTOR_WIDTH);
            return Err(self.error(&problem, "use a shorter one"));
        }
        if depth > limits::VECTOR_NESTING {
            let problem = format!("vectors may nest at most {} deep", limits::VECTOR_NESTING);
            return Err(self.error(&problem, "use a flatter one"));
        }
        Ok(())
    }

    pub fn as_number(&self, value: &Value) -> Result<NodeId> {
        match value {
            Value::Scalar(id) if !self.is_truth(*id) => Ok(*id),
            Value::Scalar(_) => {
                Err(self.error("expected a number, but this is a condition", "choose a number with a branch"))
            }
            Value::Vector(_) => {
                let problem = format!("shape mismatch: expected a number, but this is {}", self.describe(value));
                Err(self.error(&problem, "take one component, as in `v[0]`"))
            }
        }
    }

    pub fn as_condition(&self, value: &Value) -> Result<NodeId> {
        match value {
            Value::Scalar(id) if self.is_truth(*id) => Ok(*id),
            _ => {
                let problem = format!("expected a condition, but this is {}", self.describe(value));
                Err(self.error(&problem, "compare two numbers, as in `x > 0`"))
            }
        }
    }

    /// A number that no input can change. `role` names it in messages, as in "a loop count".
    pub fn as_constant(&self, value: &Value, role: &str) -> Result<f64> {
        self.constant(self.as_number(value)?).ok_or_else(|| {
            self.error(&format!("{role} must be a constant, but this depends on the inputs"), "use a fixed number")
        })
    }

    pub fn as_integer(&self, value: &Value, role: &str) -> Result<i64> {
        let number = self.as_constant(value, role)?;
        if number.fract() != 0.0 {
            let problem = format!("{role} must be a whole number, but this is {number}");
            return Err(self.error(&problem, "round it first"));
        }
        Ok(number as i64)
    }

    /// Checks that `value` has an item at `index`.
    pub fn position(&self, value: &Value, index: i64) -> Result<usize> {
        let Value::Vector(items) = value else {
            return Err(self.error(&format!("{} has no components", self.describe(value)), "remove the index"));
        };
        usize::try_from(index).ok().filter(|&index| index < items.len()).ok_or_else(|| {
            let problem = format!("index {index} is out of range for {}", self.describe(value));
            self.error(&problem, &format!("use an index from 0 to {}", items.len().saturating_sub(1)))
        })
    }

    pub fn item(&self, value: &Value, index: i64) -> Result<Value> {
        Ok(value.items()[self.position(value, index)?].clone())
    }

    /// The item at an index that depends on the inputs, rounded down. It adds no branch, and is NaN outside the vector.
    pub fn look_up(&mut self, vector: &Value, index: NodeId) -> Result<Value> {
        self.position(vector, 0)?;
        let items = vector.items();
        self.spend(items.len() / 8)?;
        if let Value::Vector(first) = &items[0] {
            let column = |this: &mut Self, at: usize| {
                let column = items.iter().map(|item| Ok(this.unpack(item, first.len())?[at].clone()));
                let column = Value::Vector(Rc::new(column.collect::<Result<_>>()?));
                this.look_up(&column, index)
            };
            let row = (0..first.len()).map(|at| column(self, at)).collect::<Result<_>>()?;
            return self.vector(row);
        }
        let numbers = items.iter().map(|item| self.as_number(item)).collect::<Result<Vec<_>>>()?;
        if let Some(constants) = numbers.iter().map(|&id| self.constant(id)).collect::<Option<Vec<_>>>() {
            return Ok(self.add_node(Node::Lookup(Table::new(constants), index)).into());
        }
        let outside = self.number(f64::NAN);
        let chosen = std::iter::once(outside).chain(numbers.iter().copied()).zip(0..=numbers.len()).collect::<Vec<_>>();
        let chosen = chosen.into_iter().rfold(outside, |later, (item, end)| {
            let end = self.number(end as f64);
            let is_before = self.compare(Relation::Less, index, end);
            self.select(is_before, item, later)
        });
        Ok(chosen.into())
    }

    /// The items of a vector that is assigned to `count` names.
    pub fn unpack<'v>(&self, value: &'v Value, count: usize) -> Result<&'v [Value]> {
        match value {
            Value::Vector(items) if items.len() == count => Ok(items),
            _ => {
                let problem = format!("shape mismatch: {count} names cannot take {}", self.describe(value));
                Err(self.error(&problem, "give one name for each component"))
            }
        }
    }

    /// Applies `scalar` to matching components. A scalar pairs with every component of a vector.
    pub fn broadcast<const N: usize>(
        &mut self,
        values: [&Value; N],
        scalar: &mut dyn FnMut(&mut Self, [NodeId; N]) -> Result<NodeId>,
    ) -> Result<Value> {
        let mut vectors = values.iter().filter(|value| matches!(value, Value::Vector(_)));
        let Some(first) = vectors.next() else {
            let leaves = values.map(|value| match value {
                Value::Scalar(id) => *id,
                Value::Vector(_) => unreachable!("no operand is a vector"),
            });
            return scalar(self, leaves).map(Value::Scalar);
        };
        let len = first.items().len();
        if let Some(other) = vectors.find(|other| other.items().len() != len) {
            let problem = format!("shape mismatch: {} meets {}", self.describe(first), self.describe(other));
            return Err(self.error(&problem, "give them the same length, or make one a number"));
        }
        let items = (0..len).map(|index| {
            let operands = values.map(|value| match value {
                Value::Scalar(_) => value,
                Value::Vector(items) => &items[index],
            });
            self.broadcast(operands, scalar)
        });
        let items = items.collect::<Result<_>>()?;
        self.vector(items)
    }

    /// [`Self::broadcast`] for an operation on numbers.
    pub fn map<const N: usize>(
        &mut self,
        values: [&Value; N],
        mut scalar: impl FnMut(&mut Self, [NodeId; N]) -> NodeId,
    ) -> Result<Value> {
        self.broadcast(values, &mut |builder, operands| {
            for operand in operands {
                builder.as_number(&operand.into())?;
            }
            Ok(scalar(builder, operands))
        })
    }

    /// One of two values, or nothing if their shapes differ. Adds no branch.
    pub fn merge(&mut self, condition: NodeId, then: &Value, otherwise: &Value) -> Option<Value> {
        match (then, otherwise) {
            (Value::Scalar(a), Value::Scalar(b)) if a == b => Some(then.clone()),
            (Value::Scalar(a), Value::Scalar(b)) if self.is_truth(*a) == self.is_truth(*b) => {
                Some(self.select(condition, *a, *b).into())
            }
            (Value::Vector(a), Value::Vector(b)) if Rc::ptr_eq(a, b) => Some(then.clone()),
            (Value::Vector(a), Value::Vector(b)) if a.len() == b.len() => {
                self.steps += 1 + a.len() / 8;
                let items = a.iter().zip(b.iter()).map(|(a, b)| self.merge(condition, a, b));
                Some(Value::Vector(Rc::new(items.collect::<Option<_>>()?)))
            }
            _ => None,
        }
    }
}
