//! The state of a shader function while it is lowered, which its statements and expressions share.

use std::rc::Rc;

use naga::{Function, Handle};
use rustc_hash::FxHashMap;
use turaco_core::graph::NodeId;

use super::Shader;
use super::actions::Routine;
use crate::builder::{Builder, Scope, Value, Variable, Walker};
use crate::shader::numbers::Numbers;

#[derive(Clone)]
pub(super) enum Operand {
    Value(Value),
    /// A variable, and the indices that lead to a part of it.
    Pointer(Variable, Vec<NodeId>),
}

/// One inlined call.
pub(super) struct Frame<'a> {
    pub routine: Rc<Routine<'a>>,
    /// For each expression, its value as last computed.
    pub operands: Vec<Option<Operand>>,
    pub arguments: Vec<Operand>,
    pub locals: Variable,
    pub exit: Option<(Scope, Variable)>,
    pub break_to: Option<Scope>,
    pub continue_to: Option<Scope>,
}

impl<'a> Frame<'a> {
    pub fn new(routine: Rc<Routine<'a>>, arguments: Vec<Operand>, locals: Variable) -> Self {
        let operands = vec![None; routine.expressions.len()];
        Self { routine, operands, arguments, locals, exit: None, break_to: None, continue_to: None }
    }
}

pub(super) struct Lowering<'a> {
    pub builder: Builder<'a>,
    pub numbers: Numbers,
    pub shader: &'a Shader<'a>,
    pub frame: Frame<'a>,
    /// The module's global variables, and then its overrides.
    pub globals: Variable,
    /// The frame of the module's constant expressions, while it is not the current one.
    pub constants: Option<Frame<'a>>,
    /// Nothing for a function that is being inlined.
    pub routines: FxHashMap<Handle<Function>, Option<Rc<Routine<'a>>>>,
    pub are_calls_pure: bool,
}

impl<'a> Walker<'a> for Lowering<'a> {
    fn builder(&mut self) -> &mut Builder<'a> {
        &mut self.builder
    }
}
