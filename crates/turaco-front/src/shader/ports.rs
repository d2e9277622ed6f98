//! A shader function's inputs, outputs and signature.

use turaco_core::graph::{Graph, Node, NodeId};
use turaco_core::program::Distribution;
use turaco_core::program::signature::{
    Access, Parameter, Passing, Root, ScalarType, ShaderLanguage, Signature, Step, Type,
};
use turaco_core::{Program, Result};

use super::numbers::Numbers;
use crate::builder::{Builder, Value, Variable};

pub(super) struct Ports<'a> {
    signature: Signature,
    /// Holds each parameter.
    variables: Vec<Variable>,
    /// Each global variable, with its name and the value that it must end with.
    globals: Vec<(&'a str, Variable, Value)>,
    columns: Vec<String>,
}

impl<'a> Ports<'a> {
    pub fn new(language: ShaderLanguage, name: &str) -> Self {
        let signature =
            Signature { language, name: name.to_owned(), parameters: Vec::new(), result: None, inputs: Vec::new() };
        Self { signature, variables: Vec::new(), globals: Vec::new(), columns: Vec::new() }
    }

    /// Declares the next parameter, whose name may be empty, and gives its variable and its value.
    pub fn parameter(
        &mut self,
        builder: &mut Builder,
        name: &str,
        ty: Type,
        passing: Passing,
    ) -> Result<(Variable, Value)> {
        let position = self.variables.len();
        let name = if name.is_empty() { format!("unnamed{position}") } else { name.to_owned() };
        let value = match passing {
            Passing::Out => zero(builder, &ty)?,
            Passing::In | Passing::InOut => self.input(builder, &name, &Root::Parameter(position), &[], &ty)?,
        };
        let variable = builder.declare(1);
        builder.set(variable, value.clone());
        self.variables.push(variable);
        self.columns.push(name.clone());
        self.signature.parameters.push(Parameter { name, ty, passing });
        Ok((variable, value))
    }

    /// The value of a global variable that is set from outside.
    pub fn supplied(&mut self, builder: &mut Builder, name: &str, ty: &Type) -> Result<Value> {
        let mut column = name.to_owned();
        while self.columns.contains(&column) {
            column += "_global";
        }
        self.columns.push(column.clone());
        self.input(builder, &column, &Root::Global(name.to_owned()), &[], ty)
    }

    /// Gives a global variable its first value.
    pub fn set_global(&mut self, builder: &mut Builder, name: &'a str, variable: Variable, value: Value) {
        builder.set(variable, value.clone());
        self.globals.push((name, variable, value));
    }

    /// Makes each scalar of a value an input.
    fn input(&mut self, builder: &mut Builder, name: &str, root: &Root, steps: &[Step], ty: &Type) -> Result<Value> {
        let &Type::Scalar(scalar) = ty else {
            let parts = ty.parts().into_iter().map(|(step, part)| {
                self.input(builder, &format!("{name}{step}"), root, &[steps, &[step]].concat(), &part)
            });
            return parts.collect::<Result<_>>().and_then(|parts| builder.vector(parts));
        };
        let distribution = match scalar {
            ScalarType::Float => Distribution::DEFAULT,
            ScalarType::Int => Distribution::Choice(vec![-1.0, 0.0, 1.0]),
            ScalarType::Uint | ScalarType::Bool => Distribution::Choice(vec![0.0, 1.0]),
        };
        self.signature.inputs.push(Access { root: root.clone(), steps: steps.to_vec(), scalar });
        let input = builder.input(name, &[], &distribution)?;
        let input = builder.as_number(&input)?;
        Ok(if scalar == ScalarType::Bool { builder.truthy(input) } else { input }.into())
    }

    /// Ends the program once the function has run. `returned` is the variable in its last `return`.
    pub fn finish(
        self,
        builder: Builder,
        numbers: &Numbers,
        result: Option<(Type, Value)>,
        returned: Option<&str>,
    ) -> Result<Program> {
        let Self { mut signature, variables, globals, .. } = self;
        for (name, variable, before) in globals {
            if builder.get(variable, name)? != Some(before) {
                let problem =
                    format!("this function changes the global variable `{name}`, which a surrogate cannot do");
                return Err(builder.error(&problem, "choose a function that returns its results"));
            }
        }
        let mut results = Vec::new();
        if let Some((ty, value)) = &result {
            let name = returned.unwrap_or("out0");
            let is_taken = signature.parameters.iter().any(|parameter| parameter.name == name);
            name_results(format!("{name}{}", if is_taken { "_out" } else { "" }), ty, value, &mut results);
        }
        for (parameter, &variable) in signature.parameters.iter().zip(&variables) {
            if let Some(value) = builder.get(variable, &parameter.name)?.filter(|_| parameter.passing != Passing::In) {
                let suffix = if parameter.passing == Passing::InOut { "_out" } else { "" };
                name_results(format!("{}{suffix}", parameter.name), &parameter.ty, &value, &mut results);
            }
        }
        let results: Vec<_> = results.iter().map(|(name, value)| (Some(name.as_str()), value.clone())).collect();
        let mut program = builder.finish(&results)?;
        signature.result = result.map(|(ty, _)| ty);
        drop_unread_inputs(&mut program, &mut signature, numbers);
        Ok(Program { signature: Some(signature), ..program })
    }
}

/// An exported signature can spell only 32-bit numbers.
pub(super) fn scalar_type(builder: &Builder, scalar: naga::Scalar, is_in_signature: bool) -> Result<ScalarType> {
    Ok(match scalar.kind {
        naga::ScalarKind::Bool => ScalarType::Bool,
        _ if scalar.width != 4 && is_in_signature => {
            return Err(builder.error("parameters and results must be made of 32-bit numbers", "use those"));
        }
        naga::ScalarKind::Sint => ScalarType::Int,
        naga::ScalarKind::Uint => ScalarType::Uint,
        _ => ScalarType::Float,
    })
}

pub(super) fn zero(builder: &mut Builder, ty: &Type) -> Result<Value> {
    match ty {
        Type::Scalar(ScalarType::Bool) => Ok(builder.truth(false).into()),
        Type::Scalar(_) => Ok(builder.number(0.0).into()),
        Type::Array(item, length) => zero(builder, item).and_then(|item| builder.repeated(&item, *length)),
        _ => {
            let parts = ty.parts().iter().map(|(_, part)| zero(builder, part)).collect::<Result<_>>()?;
            builder.vector(parts)
        }
    }
}

/// Splits a value at its structs, so that columns get their members' names.
fn name_results(name: String, ty: &Type, value: &Value, results: &mut Vec<(String, Value)>) {
    if !matches!(ty, Type::Struct { .. } | Type::Array(..)) {
        return results.push((name, value.clone()));
    }
    for ((step, part), item) in ty.parts().iter().zip(value.items()) {
        name_results(format!("{name}{step}"), part, item, results);
    }
}

/// A global variable is an input only as far as it is read, and so is a WGSL pointer as a whole.
fn drop_unread_inputs(program: &mut Program, signature: &mut Signature, numbers: &Numbers) {
    let cone =
        program.graph.cone(&[program.output_nodes(), program.routing_nodes()].concat(), |id| program.graph.node(id));
    let mut is_read = vec![false; program.inputs.len()];
    for &id in &cone {
        if let Node::Input(column) = program.graph.node(id) {
            is_read[column as usize] = true;
        }
    }
    let read_roots =
        signature.inputs.iter().zip(&is_read).filter(|(_, is_read)| **is_read).map(|(access, _)| &access.root);
    let read_roots: Vec<&Root> = read_roots.collect();
    for (position, parameter) in signature.parameters.iter_mut().enumerate() {
        let is_pointer = signature.language == ShaderLanguage::Wgsl && parameter.passing == Passing::InOut;
        if is_pointer && !read_roots.contains(&&Root::Parameter(position)) {
            parameter.passing = Passing::Out;
            let old = format!("{}_out", parameter.name);
            for output in program.outputs.iter_mut().filter(|output| output.name.split(['[', '.']).next() == Some(&old))
            {
                output.name = output.name.replacen(&old, &parameter.name, 1);
            }
        }
    }
    let kept = (0..is_read.len()).filter(|&column| match signature.inputs[column].root {
        Root::Parameter(position) => signature.parameters[position].passing != Passing::Out,
        Root::Global(_) => is_read[column],
    });
    let kept: Vec<usize> = kept.collect();
    program.inputs = kept.iter().map(|&column| program.inputs[column].clone()).collect();
    signature.inputs = kept.iter().map(|&column| signature.inputs[column].clone()).collect();

    let (mut graph, mut copies) = (Graph::default(), vec![NodeId(0); program.graph.len()]);
    for id in cone {
        let node = match program.graph.node(id) {
            Node::Input(column) => Node::Input(kept.partition_point(|&other| other < column as usize) as u32),
            node => node.map(|operand| copies[operand.index()]),
        };
        copies[id.index()] = graph.add(node, program.graph.span(id));
        program.single.extend((!numbers.exact.contains(&id)).then_some(copies[id.index()]));
    }
    program.graph = graph;
    program.single.sort_unstable();
    let sites = program.sites.iter_mut().flat_map(|site| [&mut site.reached, &mut site.condition]);
    sites.chain(program.outputs.iter_mut().flat_map(|output| &mut output.node)).for_each(|id| *id = copies[id.index()]);
}
