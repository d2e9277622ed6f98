//! A shader function's inputs, outputs and signature.

use std::collections::BTreeSet;

use naga::{ArraySize, Expression, Function, Handle, ScalarKind, Statement, TypeInner};

use super::lowering::{Lowering, Operand};
use super::{Shader, TEXTURES, statements, user_name};
use crate::builder::{Value, Variable};
use turaco_core::graph::{Graph, Node, NodeId};
use turaco_core::program::Distribution;
use turaco_core::program::signature::{
    Access, Parameter, Passing, Root, ScalarType, ShaderLanguage, Signature, Step, Type,
};
use turaco_core::{Program, Result};

pub(super) fn import(shader: &Shader) -> Result<Program> {
    let (mut lowering, function) = (Lowering::new(shader)?, shader.function);
    let (mut parameters, mut inputs, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
    for (position, (argument, &passing)) in function.arguments.iter().zip(&shader.passing).enumerate() {
        lowering.builder.at(shader.span);
        let name = Some(user_name(&argument.name)).filter(|name| !name.is_empty());
        let (name, ty) =
            (name.map_or(format!("unnamed{position}"), str::to_owned), lowering.convert_type(argument.ty, true)?);
        let value = match passing {
            Passing::Out => lowering.zero(argument.ty)?,
            Passing::In | Passing::InOut => lowering.input(&name, &Root::Parameter(position), &[], &ty, &mut inputs)?,
        };
        let variable = lowering.builder.declare(1);
        lowering.builder.set(variable, value.clone());
        arguments.push(if passing == Passing::In {
            Operand::Value(value)
        } else {
            Operand::Pointer(variable, Vec::new())
        });
        parameters.push(Parameter { name, ty, passing });
    }
    let result_type = function.result.as_ref().map(|result| lowering.convert_type(result.ty, true)).transpose()?;
    let globals = lowering.set_globals(&mut inputs)?;
    let result = lowering.run(function, arguments.clone())?;
    lowering.builder.at(shader.span);
    for (name, variable, before) in globals {
        if lowering.builder.get(variable, name)? != Some(before) {
            let problem = format!("this function changes the global variable `{name}`, which a surrogate cannot do");
            return Err(lowering.builder.error(&problem, "choose a function that returns its results"));
        }
    }

    let mut results = Vec::new();
    if let (Some(value), Some(ty)) = (&result, &result_type) {
        let name = returned_name(function).unwrap_or("out0");
        let is_taken = parameters.iter().any(|parameter| parameter.name == name);
        name_results(format!("{name}{}", if is_taken { "_out" } else { "" }), ty, value, &mut results);
    }
    for (parameter, argument) in parameters.iter().zip(&arguments) {
        if let Operand::Pointer(variable, _) = argument
            && let Some(value) = lowering.builder.get(*variable, &parameter.name)?
        {
            let suffix = if parameter.passing == Passing::InOut { "_out" } else { "" };
            name_results(format!("{}{suffix}", parameter.name), &parameter.ty, &value, &mut results);
        }
    }
    let results: Vec<_> = results.iter().map(|(name, value)| (Some(name.as_str()), value.clone())).collect();
    let mut program = lowering.builder.finish(&results)?;
    let written = parameters.iter().filter(|parameter| parameter.passing != Passing::In).map(|parameter| &parameter.ty);
    if written.chain(&result_type).map(|ty| ty.scalars().len()).sum::<usize>() != program.outputs.len() {
        return Err(shader.source.error(
            shader.span,
            "type mismatch: the result is not of the declared type",
            "convert it",
        ));
    }
    let name = user_name(&function.name).to_owned();
    let mut signature = Signature { language: shader.language, name, parameters, result: result_type, inputs };
    drop_unread_inputs(&mut program, &mut signature);
    Ok(Program { signature: Some(signature), ..program })
}

impl<'a> Lowering<'a> {
    /// A pointer counts as what it points to. An exported signature can spell only 32-bit numbers.
    pub fn convert_type(&mut self, handle: Handle<naga::Type>, is_in_signature: bool) -> Result<Type> {
        self.convert_part(handle, is_in_signature, 1, 0)
    }

    /// `copies` and `depth` describe the arrays and structs around this part, so that a huge type is refused early.
    fn convert_part(
        &mut self,
        handle: Handle<naga::Type>,
        is_in_signature: bool,
        copies: usize,
        depth: usize,
    ) -> Result<Type> {
        self.builder.spend(copies)?;
        self.builder.check_extent(copies, depth)?;
        let ty = &self.shader.module.types[handle];
        let scalar = match ty.inner.scalar().map(|scalar| (scalar.kind, scalar.width)) {
            Some((ScalarKind::Bool, _)) => ScalarType::Bool,
            Some((_, width)) if width != 4 && is_in_signature => {
                return Err(self.builder.error("parameters and results must be made of 32-bit numbers", "use those"));
            }
            Some((ScalarKind::Sint, _)) => ScalarType::Int,
            Some((ScalarKind::Uint, _)) => ScalarType::Uint,
            _ => ScalarType::Float,
        };
        Ok(match &ty.inner {
            TypeInner::Scalar(_) => Type::Scalar(scalar),
            TypeInner::Vector { size, .. } => Type::Vector(scalar, *size as usize),
            TypeInner::Matrix { columns, rows, .. } => {
                Type::Matrix { columns: *columns as usize, rows: *rows as usize }
            }
            TypeInner::Pointer { base, .. } => self.convert_part(*base, is_in_signature, copies, depth)?,
            TypeInner::Array { base, size: ArraySize::Constant(length), .. } => {
                let length = length.get() as usize;
                Type::Array(self.convert_part(*base, is_in_signature, copies * length, depth + 1)?.into(), length)
            }
            TypeInner::Struct { members, .. } => {
                let members = members.iter().map(|member| {
                    Ok((
                        user_name(&member.name).to_owned(),
                        self.convert_part(member.ty, is_in_signature, copies, depth + 1)?,
                    ))
                });
                Type::Struct { name: user_name(&ty.name).to_owned(), members: members.collect::<Result<_>>()? }
            }
            TypeInner::Image { .. } | TypeInner::Sampler { .. } => {
                return Err(self.builder.error(&format!("{} are not supported", TEXTURES.0), TEXTURES.1));
            }
            _ => {
                let problem = "atomics and arrays without a fixed length are not supported";
                return Err(self.builder.error(problem, "pass the values that the function needs as parameters"));
            }
        })
    }

    /// Makes each scalar of a value an input.
    fn input(&mut self, name: &str, root: &Root, steps: &[Step], ty: &Type, inputs: &mut Vec<Access>) -> Result<Value> {
        let &Type::Scalar(scalar) = ty else {
            let parts = ty.parts().into_iter().map(|(step, part)| {
                self.input(&format!("{name}{step}"), root, &[steps, &[step]].concat(), &part, inputs)
            });
            return parts.collect::<Result<_>>().and_then(|parts| self.builder.vector(parts));
        };
        let distribution = match scalar {
            ScalarType::Float => Distribution::DEFAULT,
            ScalarType::Int => Distribution::Choice(vec![-1.0, 0.0, 1.0]),
            ScalarType::Uint | ScalarType::Bool => Distribution::Choice(vec![0.0, 1.0]),
        };
        inputs.push(Access { root: root.clone(), steps: steps.to_vec(), scalar });
        let input = self.builder.input(name, &[], &distribution)?;
        let input = self.builder.as_number(&input)?;
        Ok(if scalar == ScalarType::Bool { self.builder.truthy(input) } else { input }.into())
    }

    /// Gives a value to each global variable that the function may use, and returns them all with their names.
    fn set_globals(&mut self, inputs: &mut Vec<Access>) -> Result<Vec<(&'a str, Variable, Value)>> {
        let (shader, module, used) = (self.shader, self.shader.module, used_globals(self.shader));
        let variables = module.global_variables.iter().map(|(handle, global)| {
            (handle.index(), &global.name, global.ty, global.init, module.global_variables.get_span(handle))
        });
        let overrides = module.overrides.iter().filter(|(_, it)| shader.supplied.contains(user_name(&it.name)));
        let overrides = overrides.map(|(handle, constant)| {
            let position = module.global_variables.len() + handle.index();
            (position, &constant.name, constant.ty, None, module.overrides.get_span(handle))
        });
        let mut globals = Vec::new();
        // Overrides come first, since a variable's initialiser may read them.
        for (position, name, ty, init, span) in overrides.chain(variables.filter(|(index, ..)| used.contains(index))) {
            let (name, variable) = (user_name(name), self.globals.nth(position));
            self.builder.at(shader.places.find(span).unwrap_or(shader.span));
            let value = match init {
                _ if matches!(module.types[ty].inner, TypeInner::Image { .. } | TypeInner::Sampler { .. }) => continue,
                _ if shader.supplied.contains(name) => {
                    let is_hidden = shader.function.arguments.iter().any(|argument| user_name(&argument.name) == name);
                    let (ty, column) =
                        (self.convert_type(ty, false)?, format!("{name}{}", if is_hidden { "_global" } else { "" }));
                    self.input(&column, &Root::Global(name.to_owned()), &[], &ty, inputs)?
                }
                Some(init) => self.constant(init)?,
                None => self.zero(ty)?,
            };
            self.builder.set(variable, value.clone());
            globals.push((name, variable, value));
        }
        shader.initialiser.map(|initialiser| self.run(initialiser, Vec::new())).transpose()?;
        for (name, variable, value) in &mut globals {
            match self.builder.get(*variable, name)? {
                Some(initial) if !shader.supplied.contains(*name) => *value = initial,
                _ => self.builder.set(*variable, value.clone()),
            }
        }
        Ok(globals)
    }
}

/// The positions of the global variables that the function, its helpers or the initialiser name.
fn used_globals(shader: &Shader) -> BTreeSet<usize> {
    let (mut used, mut called) = (BTreeSet::new(), BTreeSet::new());
    let mut pending: Vec<&Function> = shader.initialiser.into_iter().chain([shader.function]).collect();
    while let Some(function) = pending.pop() {
        used.extend(function.expressions.iter().filter_map(|(_, expression)| match expression {
            Expression::GlobalVariable(global) => Some(global.index()),
            _ => None,
        }));
        pending.extend(statements(function).filter_map(|statement| match statement {
            Statement::Call { function, .. } if called.insert(*function) => Some(&shader.module.functions[*function]),
            _ => None,
        }));
    }
    used
}

/// The variable in a function's last `return`.
fn returned_name(function: &Function) -> Option<&str> {
    let returned = statements(function).filter_map(|statement| match statement {
        Statement::Return { value } => *value,
        _ => None,
    });
    let returned = returned.last()?;
    match function.expressions[returned] {
        Expression::Load { pointer } if let Expression::LocalVariable(local) = function.expressions[pointer] => {
            Some(user_name(&function.local_variables[local].name)).filter(|name| !name.is_empty())
        }
        _ => function.named_expressions.get(&returned).map(String::as_str),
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
fn drop_unread_inputs(program: &mut Program, signature: &mut Signature) {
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
    }
    program.graph = graph;
    let sites = program.sites.iter_mut().flat_map(|site| [&mut site.reached, &mut site.condition]);
    sites.chain(program.outputs.iter_mut().flat_map(|output| &mut output.node)).for_each(|id| *id = copies[id.index()]);
}
