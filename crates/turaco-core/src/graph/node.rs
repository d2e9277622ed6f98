//! One scalar operation.

use serde::{Deserialize, Serialize};

use super::{Binary, Comparison, Logic, Table, Unary, select};

/// A position in a [`Graph`](super::Graph). A node's operands have smaller ids than the node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NodeId(pub u32);

impl NodeId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A number held as its bits, so that nodes can be hashed and infinities can be saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Number(u64);

impl Number {
    #[inline]
    pub fn new(value: f64) -> Self {
        Self(value.to_bits())
    }

    #[inline]
    pub fn value(self) -> f64 {
        f64::from_bits(self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Node {
    /// A column of the input row.
    Input(u32),
    Number(Number),
    Truth(bool),
    Unary(Unary, NodeId),
    Binary(Binary, NodeId, NodeId),
    Compare(Comparison, NodeId, NodeId),
    Logic(Logic, NodeId, NodeId),
    Not(NodeId),
    /// A truth value, the number where it holds, and the number where it does not.
    Select(NodeId, NodeId, NodeId),
    /// The entry at an index: see [`Table::get`].
    Lookup(Table, NodeId),
}

impl Node {
    /// Whether the node is a truth value rather than a number.
    #[inline]
    pub fn is_truth(self) -> bool {
        match self {
            Self::Truth(_) | Self::Compare(..) | Self::Logic(..) | Self::Not(_) => true,
            Self::Input(_) | Self::Number(_) | Self::Unary(..) | Self::Binary(..) | Self::Select(..) => false,
            Self::Lookup(..) => false,
        }
    }

    #[inline]
    pub fn operands(self) -> impl DoubleEndedIterator<Item = NodeId> + Clone {
        let (mut operands, mut count) = ([NodeId(0); 3], 0);
        self.map(|operand| {
            operands[count] = operand;
            count += 1;
            operand
        });
        operands.into_iter().take(count)
    }

    /// Its value, if its operands have theirs. An input and a call of `unknown` have none.
    #[inline]
    pub fn value(self, value: impl Fn(NodeId) -> Option<f64>) -> Option<f64> {
        Some(match self {
            Self::Input(_) | Self::Binary(Binary::Unknown, ..) => return None,
            Self::Number(number) => number.value(),
            Self::Truth(truth) => f64::from(truth),
            Self::Unary(op, x) => op.apply(value(x)?),
            Self::Binary(op, a, b) => op.apply(value(a)?, value(b)?),
            Self::Compare(op, a, b) => op.apply(value(a)?, value(b)?),
            Self::Logic(op, a, b) => op.apply(value(a)?, value(b)?),
            Self::Lookup(table, index) => table.get(value(index)?),
            Self::Not(x) => 1.0 - value(x)?,
            Self::Select(condition, then, otherwise) => select(value(condition)?, value(then)?, value(otherwise)?),
        })
    }

    /// The same operation on other operands.
    pub fn map(self, mut replace: impl FnMut(NodeId) -> NodeId) -> Self {
        match self {
            Self::Input(_) | Self::Number(_) | Self::Truth(_) => self,
            Self::Unary(op, x) => Self::Unary(op, replace(x)),
            Self::Binary(op, a, b) => Self::Binary(op, replace(a), replace(b)),
            Self::Compare(op, a, b) => Self::Compare(op, replace(a), replace(b)),
            Self::Logic(op, a, b) => Self::Logic(op, replace(a), replace(b)),
            Self::Lookup(table, index) => Self::Lookup(table, replace(index)),
            Self::Not(x) => Self::Not(replace(x)),
            Self::Select(condition, then, otherwise) => {
                Self::Select(replace(condition), replace(then), replace(otherwise))
            }
        }
    }
}
