//! One operation as text, with no more brackets than it needs.

use rustc_hash::FxHashMap;
use turaco_core::graph::{Binary, Comparison, Logic, Node, NodeId, Table, Unary};

/// How tightly a phrase holds together, loosest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
enum Binding {
    Or,
    And,
    Relation,
    Sum,
    Product,
    Prefix,
    Power,
    #[default]
    Atom,
}

/// What the inputs and the tables are called.
pub(super) struct Leaves {
    pub columns: Vec<String>,
    pub tables: FxHashMap<Table, String>,
}

impl Leaves {
    fn table(&self, table: Table) -> &str {
        self.tables.get(&table).map_or("[…]", String::as_str)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Phrase {
    pub text: String,
    binding: Binding,
    /// For a comparison, the one that says the opposite.
    opposite: Option<String>,
    is_number: bool,
    is_unknown: bool,
}

impl Phrase {
    pub fn atom(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    fn new(binding: Binding, text: String) -> Self {
        Self { text, binding, ..Self::default() }
    }

    /// Reads back as the same bits.
    pub fn number(value: f64) -> Self {
        let (binding, text) = match value {
            _ if value.is_nan() => (Binding::Product, "0 / 0".to_owned()),
            _ if value.is_infinite() => (Binding::Product, format!("{} / 0", value.signum())),
            _ => {
                let binding = if value.is_sign_negative() { Binding::Prefix } else { Binding::Atom };
                (binding, format!("{value:?}").trim_end_matches(".0").to_owned())
            }
        };
        Self { is_number: true, ..Self::new(binding, text) }
    }

    /// `operand` gives the text of another node.
    pub fn of(node: Node, names: &Leaves, mut operand: impl FnMut(NodeId) -> Self) -> Self {
        match node {
            Node::Input(column) => Self::atom(&names.columns[column as usize]),
            Node::Number(number) => Self::number(number.value()),
            Node::Truth(truth) => Self::atom(truth.to_string()),
            Node::Unary(Unary::Neg, x) => Self::new(Binding::Prefix, format!("-{}", operand(x).above(Binding::Prefix))),
            Node::Unary(op, x) => Self::atom(format!("{}({})", op.name(), operand(x).text)),
            Node::Binary(op, a, b) => {
                let (a, b) = (operand(a), operand(b));
                match op {
                    Binary::Add | Binary::Sub => Self::infix(Binding::Sum, a, op.name(), b),
                    Binary::Mul | Binary::Div => Self::infix(Binding::Product, a, op.name(), b),
                    Binary::Pow => Self::new(
                        Binding::Power,
                        format!("{} ^ {}", a.above(Binding::Power), b.above(Binding::Product)),
                    ),
                    Binary::Atan2 | Binary::Hypot | Binary::Mod => {
                        Self::atom(format!("{}({}, {})", op.name(), a.text, b.text))
                    }
                    Binary::Unknown => a.with_argument(&b.text),
                }
            }
            Node::Compare(op, a, b) => Self::comparison(op, operand(a), operand(b)),
            Node::Logic(op, a, b) => {
                let binding = if op == Logic::And { Binding::And } else { Binding::Or };
                Self::infix(binding, operand(a), op.name(), operand(b))
            }
            Node::Lookup(table, index) => Self::atom(format!("{}[{}]", names.table(table), operand(index).text)),
            Node::Not(x) => operand(x).negated(),
            Node::Select(condition, then, otherwise) => {
                let [condition, then, otherwise] = [condition, then, otherwise].map(|id| operand(id).text);
                Self::atom(format!("select({condition}, {then}, {otherwise})"))
            }
        }
    }

    /// A call of `unknown` with one more argument. Its first follows a number that only tells the call from others.
    fn with_argument(mut self, argument: &str) -> Self {
        if self.is_unknown {
            self.text.pop();
            self.text.extend([", ", argument, ")"]);
            return self;
        }
        let earlier = if self.is_number { String::new() } else { format!("{}, ", self.text) };
        Self { is_unknown: true, ..Self::atom(format!("unknown({earlier}{argument})")) }
    }

    pub fn negated(mut self) -> Self {
        match self.opposite.take() {
            Some(opposite) => Self { opposite: Some(self.text), ..Self::new(Binding::Relation, opposite) },
            None => Self::new(Binding::Prefix, format!("!{}", self.above(Binding::Prefix))),
        }
    }

    /// The text, in brackets unless it binds tighter than `binding`.
    fn above(self, binding: Binding) -> String {
        if self.binding > binding { self.text } else { format!("({})", self.text) }
    }

    /// The right side keeps its brackets even for `+`, since rounding depends on the grouping.
    fn infix(binding: Binding, a: Self, sign: &str, b: Self) -> Self {
        let left = if a.binding == binding { a.text } else { a.above(binding) };
        Self::new(binding, format!("{left} {sign} {}", b.above(binding)))
    }

    /// Puts a number on the right, where people expect it.
    fn comparison(op: Comparison, a: Self, b: Self) -> Self {
        let swap = a.is_number && !b.is_number;
        let (sign, opposite) = match (op, swap) {
            (Comparison::Less, false) => ("<", ">="),
            (Comparison::Less, true) => (">", "<="),
            (Comparison::LessEqual, false) => ("<=", ">"),
            (Comparison::LessEqual, true) => (">=", "<"),
            (Comparison::Equal, _) => ("==", "!="),
        };
        let (a, b) = if swap { (b.text, a.text) } else { (a.text, b.text) };
        Self {
            opposite: Some(format!("{a} {opposite} {b}")),
            ..Self::new(Binding::Relation, format!("{a} {sign} {b}"))
        }
    }
}
