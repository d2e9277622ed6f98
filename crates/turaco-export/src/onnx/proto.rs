//! The messages of `onnx.proto` that an export needs, with that file's field numbers.

use prost::Message;
use serde_json::{Value, json};

use super::graph::{Constant, Operation, TensorGraph, Values, element};
use turaco_core::Problem;
use turaco_model::Flag;
use turaco_model::routine::Precision;

/// Those of ONNX 1.12, which is old enough for runtimes in use to read.
const IR_VERSION: i64 = 8;
const OPSET: i64 = 17;
const INTEGER_ATTRIBUTE: i32 = 2;

#[derive(Message)]
struct ModelProto {
    #[prost(int64, tag = "1")]
    ir_version: i64,
    #[prost(string, tag = "2")]
    producer_name: String,
    #[prost(string, tag = "3")]
    producer_version: String,
    #[prost(message, required, tag = "7")]
    graph: GraphProto,
    #[prost(message, required, tag = "8")]
    opset_import: OperatorSetIdProto,
    #[prost(message, repeated, tag = "14")]
    metadata_props: Vec<StringStringEntryProto>,
}

#[derive(Message)]
struct OperatorSetIdProto {
    #[prost(string, required, tag = "1")]
    domain: String,
    #[prost(int64, tag = "2")]
    version: i64,
}

#[derive(Message)]
struct StringStringEntryProto {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(string, tag = "2")]
    value: String,
}

#[derive(Message)]
struct GraphProto {
    #[prost(message, repeated, tag = "1")]
    node: Vec<NodeProto>,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(message, repeated, tag = "5")]
    initializer: Vec<TensorProto>,
    #[prost(message, repeated, tag = "11")]
    input: Vec<ValueInfoProto>,
    #[prost(message, repeated, tag = "12")]
    output: Vec<ValueInfoProto>,
}

#[derive(Message)]
struct NodeProto {
    #[prost(string, repeated, tag = "1")]
    input: Vec<String>,
    #[prost(string, tag = "2")]
    output: String,
    /// Older versions of ONNX Runtime name the nodes that they fuse after these, and refuse two of one name.
    #[prost(string, tag = "3")]
    name: String,
    #[prost(string, tag = "4")]
    op_type: String,
    #[prost(message, repeated, tag = "5")]
    attribute: Vec<AttributeProto>,
}

#[derive(Message)]
struct AttributeProto {
    #[prost(string, tag = "1")]
    name: String,
    /// Required, so that a zero is written too.
    #[prost(int64, required, tag = "3")]
    i: i64,
    #[prost(int32, tag = "20")]
    r#type: i32,
}

#[derive(Message)]
struct TensorProto {
    #[prost(int64, repeated, packed = "false", tag = "1")]
    dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    data_type: i32,
    #[prost(string, tag = "8")]
    name: String,
    #[prost(bytes = "vec", tag = "9")]
    raw_data: Vec<u8>,
}

#[derive(Message)]
struct ValueInfoProto {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, required, tag = "2")]
    r#type: TypeProto,
}

#[derive(Message)]
struct TypeProto {
    #[prost(message, required, tag = "1")]
    tensor_type: TensorTypeProto,
}

#[derive(Message)]
struct TensorTypeProto {
    #[prost(int32, tag = "1")]
    elem_type: i32,
    #[prost(message, required, tag = "2")]
    shape: TensorShapeProto,
}

#[derive(Message)]
struct TensorShapeProto {
    #[prost(message, repeated, tag = "1")]
    dim: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, optional, tag = "1")]
    dim_value: Option<i64>,
    #[prost(string, optional, tag = "2")]
    dim_param: Option<String>,
}

/// The metadata lists the names of the columns and of the flags, the words of each choice in the order of their codes,
/// and the level of any interval, as JSON.
pub(crate) fn encode(
    graph: TensorGraph,
    program: &Problem,
    (precision, level): (Precision, Option<f64>),
    name: &str,
) -> Vec<u8> {
    let number = if precision == Precision::F32 { element::FLOAT } else { element::DOUBLE };
    let flags: Vec<&str> = [""].into_iter().chain(Flag::ALL.map(Flag::name)).collect();
    let mut metadata = vec![
        ("inputs", json!(program.input_names())),
        ("outputs", json!(program.output_names())),
        ("flags", json!(flags)),
    ];
    let choices = program.inputs.iter().filter(|input| !input.words.is_empty());
    let words: serde_json::Map<_, _> = choices.map(|input| (input.name.clone(), json!(input.words))).collect();
    metadata.extend((!words.is_empty()).then(|| ("words", words.into())));
    metadata.extend(level.map(|level| ("interval", json!(level))));
    let entry = |(key, value): (&str, Value)| StringStringEntryProto { key: key.to_owned(), value: value.to_string() };
    let table = |name: &str| rows(name, number, Some(program.outputs.len()));
    let mut output = vec![table("y"), rows("covered", element::BOOL, None), rows("flag", element::INT64, None)];
    output.extend(level.iter().flat_map(|_| ["low", "high"].map(table)));
    let model = ModelProto {
        ir_version: IR_VERSION,
        producer_name: "turaco".to_owned(),
        producer_version: env!("CARGO_PKG_VERSION").to_owned(),
        graph: GraphProto {
            node: graph.operations.into_iter().map(node).collect(),
            name: name.to_owned(),
            initializer: graph.constants.into_iter().map(|constant| tensor(constant, number)).collect(),
            input: vec![rows("x", number, Some(program.inputs.len()))],
            output,
        },
        opset_import: OperatorSetIdProto { domain: String::new(), version: OPSET },
        metadata_props: metadata.into_iter().map(entry).collect(),
    };
    model.encode_to_vec()
}

fn node(Operation { operator, inputs, output, attributes }: Operation) -> NodeProto {
    let attribute = |(name, i): (&str, i64)| AttributeProto { name: name.to_owned(), i, r#type: INTEGER_ATTRIBUTE };
    NodeProto {
        input: inputs,
        name: format!("{operator}_{output}"),
        output,
        op_type: operator.to_owned(),
        attribute: attributes.into_iter().map(attribute).collect(),
    }
}

fn tensor(Constant { name, shape, values }: Constant, number: i32) -> TensorProto {
    let (data_type, raw_data) = match values {
        Values::Integers(values) => (element::INT64, values.into_iter().flat_map(i64::to_le_bytes).collect()),
        Values::Numbers(values) if number == element::FLOAT => {
            (number, values.into_iter().flat_map(|value| (value as f32).to_le_bytes()).collect())
        }
        Values::Numbers(values) => (number, values.into_iter().flat_map(f64::to_le_bytes).collect()),
    };
    TensorProto { dims: shape.into_iter().map(|len| len as i64).collect(), data_type, name, raw_data }
}

/// A tensor with any number of rows.
fn rows(name: &str, elem_type: i32, width: Option<usize>) -> ValueInfoProto {
    let mut dim = vec![Dimension { dim_value: None, dim_param: Some("rows".to_owned()) }];
    dim.extend(width.map(|width| Dimension { dim_value: Some(width as i64), dim_param: None }));
    let tensor_type = TensorTypeProto { elem_type, shape: TensorShapeProto { dim } };
    ValueInfoProto { name: name.to_owned(), r#type: TypeProto { tensor_type } }
}
