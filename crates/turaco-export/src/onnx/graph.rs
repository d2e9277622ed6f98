//! ONNX's operators as a meaning for the graph's.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use turaco_core::eval::Domain;
use turaco_core::graph::{Binary, Comparison, Logic, Unary};
use turaco_model::routine::Precision;

/// ONNX's codes for the types of elements.
pub(super) mod element {
    pub const FLOAT: i32 = 1;
    pub const INT64: i32 = 7;
    pub const BOOL: i32 = 9;
    pub const DOUBLE: i32 = 11;
}

/// The ONNX export as plain data, for programs that would rather not read protobuf.
///
/// It takes `x` and gives `y`, `covered` and `flag`. The operators are those of opset 17, in an order in which they can run.
#[derive(Clone, Debug, Default, Serialize)]
pub struct TensorGraph {
    /// The names of weights and biases start with `network`.
    pub constants: Vec<Constant>,
    pub operations: Vec<Operation>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Constant {
    pub name: String,
    pub shape: Vec<usize>,
    pub values: Values,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Values {
    Numbers(Vec<f64>),
    Integers(Vec<i64>),
}

#[derive(Clone, Debug, Serialize)]
pub struct Operation {
    pub operator: &'static str,
    pub inputs: Vec<String>,
    pub output: String,
    pub attributes: Vec<(&'static str, i64)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Tensor {
    pub name: String,
    /// Whether it has the axis of rows. If not, it broadcasts along that axis.
    pub by_row: bool,
}

impl Tensor {
    pub fn by_row(name: &str) -> Self {
        Self { name: name.to_owned(), by_row: true }
    }
}

type Key = (&'static str, Vec<String>, Vec<(&'static str, i64)>);

/// A graph under construction, which holds each constant and operation once.
pub(super) struct Tensors {
    precision: Precision,
    graph: TensorGraph,
    constants: FxHashSet<String>,
    operations: FxHashMap<Key, String>,
    /// Single numbers that are 0 or 1 in f32 alone.
    nearly_neutral: FxHashSet<String>,
    /// For a column that was taken from a larger tensor, that tensor and the place in it.
    pub origins: FxHashMap<String, (Tensor, usize)>,
    /// Starts the names of tables, so that those of two models stay apart.
    pub scope: &'static str,
}

impl Tensors {
    pub fn new(precision: Precision) -> Self {
        Self {
            precision,
            graph: TensorGraph::default(),
            constants: FxHashSet::default(),
            operations: FxHashMap::default(),
            nearly_neutral: FxHashSet::default(),
            origins: FxHashMap::default(),
            scope: "",
        }
    }

    pub fn constant(&mut self, name: String, shape: &[usize], values: impl FnOnce() -> Values) -> Tensor {
        if self.constants.insert(name.clone()) {
            let values = values();
            let is_nearly = |value: f64| [0.0, 1.0].iter().any(|&end| value != end && f64::from(value as f32) == end);
            if self.precision == Precision::F64
                && matches!(&values, Values::Numbers(own) if own.len() == 1 && is_nearly(own[0]))
            {
                self.nearly_neutral.insert(name.clone());
            }
            self.graph.constants.push(Constant { name: name.clone(), shape: shape.to_vec(), values });
        }
        Tensor { name, by_row: false }
    }

    /// A list of one integer.
    pub fn integer(&mut self, value: i64) -> Tensor {
        self.constant(format!("[{value}]"), &[1], || Values::Integers(vec![value]))
    }

    pub fn apply(&mut self, operator: &'static str, inputs: &[&Tensor], attributes: &[(&'static str, i64)]) -> Tensor {
        let key = (operator, inputs.iter().map(|input| input.name.clone()).collect(), attributes.to_vec());
        let name = self.operations.entry(key).or_insert_with_key(|(_, inputs, attributes)| {
            let output = format!("t{}", self.graph.operations.len());
            let (inputs, attributes) = (inputs.clone(), attributes.clone());
            self.graph.operations.push(Operation { operator, inputs, output: output.clone(), attributes });
            output
        });
        Tensor { name: name.clone(), by_row: inputs.iter().any(|input| input.by_row) }
    }

    /// Names the outputs, and drops what they do not need.
    pub fn finish(mut self, outputs: &[(Tensor, &str)]) -> TensorGraph {
        for (tensor, name) in outputs {
            let (inputs, output) = (vec![tensor.name.clone()], (*name).to_owned());
            self.graph.operations.push(Operation { operator: "Identity", inputs, output, attributes: Vec::new() });
        }
        let mut needed: FxHashSet<String> = outputs.iter().map(|(_, name)| (*name).to_owned()).collect();
        for operation in self.graph.operations.iter().rev() {
            if needed.contains(&operation.output) {
                needed.extend(operation.inputs.iter().cloned());
            }
        }
        self.graph.operations.retain(|operation| needed.contains(&operation.output));
        self.graph.constants.retain(|constant| needed.contains(&constant.name));
        self.graph
    }

    /// ONNX Runtime rounds a constant to f32 before it asks whether the operation does nothing. A choice that reads the
    /// other operand is no constant to it.
    fn kept(&mut self, operand: &Tensor, other: &Tensor) -> Tensor {
        if !self.nearly_neutral.contains(&operand.name) {
            return operand.clone();
        }
        let either = self.compare(Comparison::Less, other, operand);
        self.apply("Where", &[&either, operand, operand], &[])
    }

    /// `1 - 2 sin²(x / 2)`, since older versions of ONNX Runtime have `Sin` in f64, but not `Cos`.
    fn precise_cos(&mut self, x: &Tensor) -> Tensor {
        let [half, one] = [0.5, 1.0].map(|value| self.number(value));
        let angle = self.binary(Binary::Mul, x, &half);
        let sine = self.unary(Unary::Sin, &angle);
        let square = self.binary(Binary::Mul, &sine, &sine);
        let twice = self.binary(Binary::Add, &square, &square);
        self.binary(Binary::Sub, &one, &twice)
    }

    /// ONNX Runtime has `Atan` in f32 alone. Adding the tangent of that angle's error gives all the digits of f64.
    fn precise_atan(&mut self, x: &Tensor) -> Tensor {
        let [low, high] = [-1e30, 1e30].map(|value| self.number(value));
        let x = &self.apply("Clip", &[x, &low, &high], &[]);
        let narrow = self.apply("Cast", &[x], &[("to", element::FLOAT.into())]);
        let rough = self.apply("Atan", &[&narrow], &[]);
        let rough = &self.apply("Cast", &[&rough], &[("to", element::DOUBLE.into())]);
        let [sine, cosine] = [Unary::Sin, Unary::Cos].map(|op| self.unary(op, rough));
        let [x_sine, x_cosine] = [&sine, &cosine].map(|factor| self.binary(Binary::Mul, x, factor));
        let (over, under) = (self.binary(Binary::Sub, &x_cosine, &sine), self.binary(Binary::Add, &cosine, &x_sine));
        let correction = self.binary(Binary::Div, &over, &under);
        self.binary(Binary::Add, rough, &correction)
    }
}

impl Domain for Tensors {
    type Value = Tensor;

    fn input(&mut self, _column: usize) -> Tensor {
        unreachable!("a formula's inputs are bound to its reads")
    }

    fn number(&mut self, value: f64) -> Tensor {
        self.constant(format!("{value:?}"), &[], || Values::Numbers(vec![value]))
    }

    fn truth(&mut self, value: bool) -> Tensor {
        let number = self.number(value.into());
        self.apply("Cast", &[&number], &[("to", element::BOOL.into())])
    }

    fn unary(&mut self, op: Unary, x: &Tensor) -> Tensor {
        let operator = match op {
            Unary::Atan if self.precision == Precision::F64 => return self.precise_atan(x),
            Unary::Cos if self.precision == Precision::F64 => return self.precise_cos(x),
            Unary::Neg => "Neg",
            Unary::Sin => "Sin",
            Unary::Cos => "Cos",
            Unary::Tan => "Tan",
            Unary::Asin => "Asin",
            Unary::Acos => "Acos",
            Unary::Atan => "Atan",
            Unary::Sinh => "Sinh",
            Unary::Cosh => "Cosh",
            Unary::Tanh => "Tanh",
            Unary::Exp => "Exp",
            Unary::Ln => "Log",
            Unary::Sqrt => "Sqrt",
            Unary::Floor => "Floor",
            Unary::Log1p | Unary::Log2 | Unary::Log10 => unreachable!("rewriting has replaced it"),
        };
        self.apply(operator, &[x], &[])
    }

    fn binary(&mut self, op: Binary, a: &Tensor, b: &Tensor) -> Tensor {
        let operator = match op {
            Binary::Add => "Add",
            Binary::Sub => "Sub",
            Binary::Mul => "Mul",
            Binary::Div => "Div",
            Binary::Pow => "Pow",
            Binary::Atan2 | Binary::Hypot | Binary::Mod | Binary::Unknown => unreachable!("rewriting has replaced it"),
        };
        let (a, b) = (self.kept(a, b), self.kept(b, a));
        self.apply(operator, &[&a, &b], &[])
    }

    fn compare(&mut self, op: Comparison, a: &Tensor, b: &Tensor) -> Tensor {
        let operator = match op {
            Comparison::Less => "Less",
            Comparison::LessEqual => "LessOrEqual",
            Comparison::Equal => "Equal",
        };
        self.apply(operator, &[a, b], &[])
    }

    fn logic(&mut self, op: Logic, a: &Tensor, b: &Tensor) -> Tensor {
        let operator = match op {
            Logic::And => "And",
            Logic::Or => "Or",
        };
        self.apply(operator, &[a, b], &[])
    }

    fn not(&mut self, x: &Tensor) -> Tensor {
        self.apply("Not", &[x], &[])
    }

    fn select(&mut self, condition: &Tensor, then: &Tensor, otherwise: &Tensor) -> Tensor {
        // Runtimes fuse `Relu` into the product before it.
        let test = ("LessOrEqual", vec![otherwise.name.clone(), then.name.clone()], Vec::new());
        if *then == self.number(0.0) && self.operations.get(&test) == Some(&condition.name) {
            return self.apply("Relu", &[otherwise], &[]);
        }
        self.apply("Where", &[condition, then, otherwise], &[])
    }
}
