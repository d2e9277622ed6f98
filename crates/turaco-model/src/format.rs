//! A model as one safetensors file: numbers in tensors, and all else as JSON under one metadata key.

use std::collections::HashMap;
use std::io::Read;

use rustc_hash::FxHashMap;
use safetensors::{Dtype, SafeTensorError};
use serde::{Deserialize, Serialize};

use super::check::check_node;
use super::corrupt::corrupt;
use super::family::{BodyHeader, Family};
use super::routing::Routing;
use super::tensors::{TensorReader, TensorWriter};
use super::{Body, Guarantee, Guard, Intervals, Mixture, Model, Network, OutputScale, Reference, Region, Truth};
use turaco_core::graph::{Graph, Node, NodeId};
use turaco_core::limits::MODEL_BYTES;
use turaco_core::program::signature::Signature;
use turaco_core::program::{CSignature, Input, Output, Presets, Site};
use turaco_core::{Error, Problem, Result, Rows, Source, Span};

/// The version of the file format that this release writes, and the newest that it reads.
pub const FORMAT: u32 = 2;
/// With a single key, the metadata has no order that could vary between runs.
const KEY: &str = "turaco";
/// A row of the graph's tensor: an index into the operations, and three operands.
const NODE_WIDTH: usize = 4;

/// Read first and alone, since a newer format may change everything else.
#[derive(Deserialize)]
struct Version {
    format: u32,
}

/// Each format only adds to the one before, so this reads them all. Format 2 allows outputs without nodes,
/// a guarantee and piecewise polynomials.
#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    name: String,
    truth: Truth,
    inputs: Vec<Input>,
    outputs: Vec<Output>,
    constraint: Option<NodeId>,
    presets: Presets,
    signature: Option<Signature>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    c_signature: Option<CSignature>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    aliases: Vec<(String, String)>,
    guarantee: Option<Guarantee>,
    #[serde(default)]
    guards: Vec<Guard>,
    intervals: Option<Intervals>,
    #[serde(default)]
    relative: bool,
    mixture: Option<Mixture>,
    regions: Vec<Region>,
    networks: Vec<NetworkHeader>,
    /// Each distinct node with its operands set to 0, so that the file does not depend on the order of an enum.
    operations: Vec<Node>,
}

#[derive(Serialize, Deserialize)]
struct NetworkHeader {
    inputs: Vec<NodeId>,
    body: BodyHeader,
    outputs: Vec<OutputScale>,
}

impl Model {
    /// Writes the file atomically. Equal models give equal bytes.
    pub fn save(&self, path: &std::path::Path) -> Result<()> {
        let bytes = self.to_bytes()?;
        turaco_core::file::write_bytes(path, &bytes)
    }

    /// Reads a model of this or any earlier format.
    pub fn load(path: &std::path::Path) -> Result<Self> {
        let named = |error: Error| Error::Model(format!("{}: {error}", path.display()));
        let file = std::fs::File::open(path).map_err(Error::file(path))?;
        check_size(file.metadata().map_err(Error::file(path))?.len()).map_err(named)?;
        // A pipe or a device has no length to check first.
        let mut bytes = Vec::new();
        file.take(MODEL_BYTES + 1).read_to_end(&mut bytes).map_err(Error::file(path))?;
        Self::from_bytes(&bytes).map_err(named)
    }

    /// Leaves out the source's text, whose comments are not ours to pass on, and nodes that nothing uses.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.check()?;
        let Problem {
            source,
            graph,
            inputs,
            outputs,
            sites: _,
            constraint,
            presets,
            signature,
            c_signature,
            aliases,
            single: _,
        } = &self.problem;
        let routing = self.problem.routing_nodes();
        let mut roots = [self.problem.output_nodes(), routing.clone()].concat();
        roots.extend(self.networks.iter().flat_map(|network| &network.inputs).chain(constraint));
        roots.extend(self.guards.iter().map(|guard| guard.condition));
        let kept = graph.cone(&roots, |id| graph.node(id));
        let renumber = |id: NodeId| NodeId(kept.partition_point(|&other| other < id) as u32);

        let mut tensors = TensorWriter::default();
        let (operations, nodes) = encode_nodes(kept.iter().map(|&id| graph.node(id).map(renumber)));
        tensors.array("graph".to_owned(), &nodes, &[kept.len(), NODE_WIDTH]);
        let sites: Vec<u32> = routing.into_iter().map(|id| renumber(id).0).collect();
        tensors.array("sites".to_owned(), &sites, &[sites.len() / 2, 2]);
        let mut mixture = None;
        match &self.reference {
            Some(Reference::Rows(rows)) => {
                tensors.array("reference".to_owned(), rows.values(), &[rows.len(), rows.width()])
            }
            Some(Reference::Mixture(own)) => mixture = Some(own.clone()),
            None => {}
        }
        let networks = self.networks.iter().enumerate().map(|(index, network)| NetworkHeader {
            inputs: network.inputs.iter().map(|&id| renumber(id)).collect(),
            body: network.body.save(&format!("network.{index}"), &mut tensors),
            outputs: network.outputs.clone(),
        });
        let header = Header {
            format: FORMAT,
            name: source.name.rsplit(['/', '\\']).next().unwrap_or_default().to_owned(),
            truth: self.truth,
            inputs: inputs.clone(),
            outputs: outputs
                .iter()
                .map(|output| Output { node: output.node.map(renumber), ..output.clone() })
                .collect(),
            constraint: constraint.map(renumber),
            presets: presets.clone(),
            signature: signature.clone(),
            c_signature: c_signature.clone(),
            aliases: aliases.clone(),
            guarantee: self.guarantee.clone(),
            guards: self.guards.iter().map(|guard| Guard { condition: renumber(guard.condition), ..*guard }).collect(),
            intervals: self.intervals.clone(),
            relative: self.is_relative,
            mixture,
            regions: self.regions.clone(),
            networks: networks.collect(),
            operations,
        };
        let header = serde_json::to_string(&header).map_err(corrupt)?;
        let bytes = tensors.finish(HashMap::from([(KEY.to_owned(), header)]))?;
        check_size(bytes.len() as u64)?;
        Ok(bytes)
    }

    /// Fails with the cause on bytes that are cut, corrupt, of a newer format or no model at all.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        check_size(bytes.len() as u64)?;
        let tensors = TensorReader::new(bytes).map_err(|error| unreadable(bytes, &error))?;
        let text = tensors.metadata(KEY);
        let text = text.ok_or_else(|| Error::Model("this safetensors file is not a Turaco model".to_owned()))?;
        let Version { format } = serde_json::from_str(text).map_err(corrupt)?;
        if !(1..=FORMAT).contains(&format) {
            return Err(Error::Format { newest: FORMAT, actual: format });
        }
        let header: Header = serde_json::from_str(text).map_err(corrupt)?;

        let graph = decode_nodes(&header.operations, &tensors.array::<u32>("graph")?, header.inputs.len())?;
        let site = |ids: &[u32]| Site { reached: NodeId(ids[0]), condition: NodeId(ids[1]), span: Span::default() };
        let problem = Problem {
            source: Source::new(header.name, ""),
            graph,
            inputs: header.inputs,
            outputs: header.outputs,
            sites: tensors.array::<u32>("sites")?.chunks_exact(2).map(site).collect(),
            constraint: header.constraint,
            single: Vec::new(),
            presets: header.presets,
            signature: header.signature,
            c_signature: header.c_signature,
            aliases: header.aliases,
        };
        let networks = header.networks.into_iter().enumerate().map(|(index, network)| {
            let body = Body::load(network.body, &format!("network.{index}"), &tensors)?;
            Ok(Network { inputs: network.inputs, body, outputs: network.outputs })
        });
        let networks = networks.collect::<Result<_>>()?;
        let rows = read_reference(&tensors, problem.inputs.len())?;
        let reference = header.mixture.map(Reference::Mixture).or(rows.map(Reference::Rows));
        let model = Self {
            problem,
            regions: header.regions,
            networks,
            truth: header.truth,
            reference,
            guarantee: header.guarantee,
            guards: header.guards,
            intervals: header.intervals,
            is_relative: header.relative,
        };
        model.check()?;
        Routing::new(&model).map_err(corrupt)?;
        tensors.verify()?;
        Ok(model)
    }
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes > MODEL_BYTES {
        return Err(Error::Model(format!("a model may take at most {} MiB", MODEL_BYTES >> 20)));
    }
    Ok(())
}

fn unreadable(bytes: &[u8], error: &SafeTensorError) -> Error {
    // A safetensors file starts with the header's length in eight bytes, and then the header's brace.
    if bytes.get(8) != Some(&b'{') {
        return Error::Model("this is not a model file; `turaco fit` writes one".to_owned());
    }
    match error {
        SafeTensorError::InvalidHeaderLength | SafeTensorError::MetadataIncompleteBuffer => Error::Model(format!(
            "the model is cut short or overlong: its header does not match its {} bytes",
            bytes.len()
        )),
        other => corrupt(other),
    }
}

fn encode_nodes(nodes: impl Iterator<Item = Node>) -> (Vec<Node>, Vec<u32>) {
    let (mut operations, mut known, mut rows) = (Vec::new(), FxHashMap::default(), Vec::new());
    for node in nodes {
        rows.push(*known.entry(node.map(|_| NodeId(0))).or_insert_with_key(|operation| {
            operations.push(*operation);
            operations.len() as u32 - 1
        }));
        rows.extend(node.operands().map(|id| id.0).chain([0; 3]).take(NODE_WIDTH - 1));
    }
    (operations, rows)
}

fn decode_nodes(operations: &[Node], rows: &[u32], inputs: usize) -> Result<Graph> {
    let mut graph = Graph::default();
    for (index, row) in rows.chunks_exact(NODE_WIDTH).enumerate() {
        let operation = operations.get(row[0] as usize).ok_or_else(|| corrupt("a node has no operation"))?;
        let mut operands = row[1..].iter();
        let node = operation.map(|unset| operands.next().map_or(unset, |&id| NodeId(id)));
        check_node(node, &graph, inputs)?;
        // A saved graph holds no node that repeats or reduces to another.
        if graph.push(node).index() != index {
            return Err(corrupt("a node repeats another"));
        }
    }
    Ok(graph)
}

fn read_reference(tensors: &TensorReader, width: usize) -> Result<Option<Rows>> {
    if !tensors.has("reference", Dtype::F64) {
        return Ok(None);
    }
    let values = tensors.array("reference")?;
    if !values.len().is_multiple_of(width) {
        return Err(corrupt("the reference rows have the wrong width"));
    }
    Ok(Some(Rows::from_values(values, width)))
}
