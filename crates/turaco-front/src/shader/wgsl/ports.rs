//! A WGSL function's parameters, types and global variables.

use naga::{ArraySize, Expression, Function, Handle, Statement, TypeInner};
use turaco_core::program::signature::{Passing, ScalarType, ShaderLanguage, Type};
use turaco_core::{Program, Result};

use super::lowering::{Lowering, Operand};
use super::{Shader, statements, user_name};
use crate::shader::ports::{Ports, scalar_type};
use crate::shader::{BUFFERS, TEXTURES, unsupported};

pub(super) fn import(shader: &Shader) -> Result<Program> {
    let (mut lowering, function) = (Lowering::new(shader)?, shader.function);
    let (mut ports, mut arguments) = (Ports::new(ShaderLanguage::Wgsl, user_name(&function.name)), Vec::new());
    lowering.builder.at(shader.span);
    for argument in &function.arguments {
        let is_pointer = shader.module.types[argument.ty].inner.pointer_space().is_some();
        let (ty, passing) =
            (lowering.convert_type(argument.ty, true)?, if is_pointer { Passing::InOut } else { Passing::In });
        let (variable, value) = ports.parameter(&mut lowering.builder, user_name(&argument.name), ty, passing)?;
        arguments.push(if is_pointer { Operand::Pointer(variable, Vec::new()) } else { Operand::Value(value) });
    }
    let ty = function.result.as_ref().map(|result| lowering.convert_type(result.ty, true)).transpose()?;
    lowering.set_globals(&mut ports)?;
    let result = lowering.run(function, arguments)?;
    lowering.builder.at(shader.span);
    ports.finish(lowering.builder, &lowering.numbers, ty.zip(result), returned_name(function))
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
        let scalar = ty.inner.scalar().map(|scalar| scalar_type(&self.builder, scalar, is_in_signature));
        let scalar = scalar.transpose()?.unwrap_or(ScalarType::Float);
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
            TypeInner::Image { .. } | TypeInner::Sampler { .. } => return Err(unsupported(&self.builder, TEXTURES)),
            _ => return Err(unsupported(&self.builder, BUFFERS)),
        })
    }

    /// Gives a value to each global variable. Linking has left only those that the function may use.
    fn set_globals(&mut self, ports: &mut Ports<'a>) -> Result<()> {
        let (shader, module) = (self.shader, self.shader.module);
        let variables = module.global_variables.iter().map(|(handle, global)| {
            (handle.index(), &global.name, global.ty, global.init, module.global_variables.get_span(handle))
        });
        let overrides = module.overrides.iter().filter(|(_, it)| shader.supplied.contains(&it.name));
        let overrides = overrides.map(|(handle, constant)| {
            let position = module.global_variables.len() + handle.index();
            (position, &constant.name, constant.ty, None, module.overrides.get_span(handle))
        });
        // Overrides come first, since a variable's initialiser may read them. The rest is in the order of the files.
        let mut all: Vec<_> = overrides.chain(variables).collect();
        all.sort_by_key(|(position, .., span)| {
            (*position < module.global_variables.len(), shader.linked.place(*span).map(|it| it.start))
        });
        for (position, name, ty, init, span) in all {
            self.builder.at(shader.linked.place(span).unwrap_or(shader.span));
            let value = match init {
                _ if matches!(module.types[ty].inner, TypeInner::Image { .. } | TypeInner::Sampler { .. }) => continue,
                _ if shader.supplied.contains(name) => {
                    let ty = self.convert_type(ty, false)?;
                    ports.supplied(&mut self.builder, user_name(name), &ty)?
                }
                Some(init) => self.constant(init)?,
                None => self.zero(ty)?,
            };
            ports.set_global(&mut self.builder, user_name(name), self.globals.nth(position), value);
        }
        Ok(())
    }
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
