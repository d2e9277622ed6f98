//! Runs a shader function's actions on the builder.

use std::rc::Rc;

use naga::{Function, Handle};
use rustc_hash::FxHashMap;

use super::actions::{Action, Id, Kind, Routine, ShortCircuit};
use super::lowering::{Frame, Lowering, Operand};
use super::{Shader, user_name, written_globals};
use crate::builder::{Builder, Scope, Value, Walker};
use crate::names;
use crate::shader::control::{self, Case};
use crate::shader::numbers::Numbers;
use turaco_core::graph::NodeId;
use turaco_core::program::signature::ShaderLanguage;
use turaco_core::{Result, Span};

impl<'a> Lowering<'a> {
    pub fn new(shader: &'a Shader<'a>) -> Result<Self> {
        let (mut builder, module) = (Builder::for_import(shader.source), shader.module);
        let globals = builder.declare(module.global_variables.len() + module.overrides.len());
        let are_calls_pure = module.functions.iter().all(|(_, function)| written_globals(function).next().is_none());
        let numbers = Numbers::new(ShaderLanguage::Wgsl);
        let frame = Frame::new(Rc::new(Routine::new(shader, None, true)?), Vec::new(), globals);
        Ok(Self {
            builder,
            numbers,
            shader,
            frame,
            globals,
            constants: None,
            routines: FxHashMap::default(),
            are_calls_pure,
        })
    }

    /// The value of one of the module's constant expressions.
    pub fn constant(&mut self, id: Id) -> Result<Value> {
        let caller = self.constants.take().map(|frame| std::mem::replace(&mut self.frame, frame));
        let value = self.value(id)?;
        self.frame.operands[id.index()] = Some(Operand::Value(value.clone()));
        self.constants = caller.map(|frame| std::mem::replace(&mut self.frame, frame));
        Ok(value)
    }

    /// Runs a function that nothing calls.
    pub fn run(&mut self, function: &'a Function, arguments: Vec<Operand>) -> Result<Option<Value>> {
        let routine = Rc::new(Routine::new(self.shader, Some(function), self.are_calls_pure)?);
        self.inline(function, routine, arguments, self.shader.span)
    }

    fn inline(
        &mut self,
        function: &Function,
        routine: Rc<Routine<'a>>,
        arguments: Vec<Operand>,
        call: Span,
    ) -> Result<Option<Value>> {
        self.builder.at(call).spend(4 + routine.expressions.len() / 4)?;
        let (result, scope) = (self.builder.declare(1), self.builder.open());
        let locals = self.builder.declare(function.local_variables.len());
        let frame = Frame { exit: Some((scope, result)), ..Frame::new(routine.clone(), arguments, locals) };
        let mut caller = Some(std::mem::replace(&mut self.frame, frame));
        if self.constants.is_none() {
            self.constants = caller.take();
        }
        for (handle, local) in function.local_variables.iter() {
            let value = match local.init {
                Some(init) => self.value(init)?,
                None => self.zero(local.ty)?,
            };
            self.builder.set(locals.nth(handle.index()), value);
        }
        self.block(&routine.actions)?;
        self.frame = caller.or_else(|| self.constants.take()).expect("the caller's frame is in one of the two");
        self.builder.at(call).close(scope)?;
        if function.result.is_none() {
            self.builder.release(result);
            return Ok(None);
        }
        self.builder.take_result(result).map(Some)
    }

    fn block(&mut self, actions: &[Action<'a>]) -> Result<()> {
        for action in actions {
            if !self.builder.is_live() {
                break;
            }
            self.descend(action.span, |this| this.execute(action))?;
        }
        Ok(())
    }

    fn execute(&mut self, action: &Action<'a>) -> Result<()> {
        let span = action.span;
        match &action.kind {
            Kind::Evaluate(id) => self.frame.operands[id.index()] = Some(self.compute(*id)?),
            Kind::Store { pointer, value } => self.value(*value).and_then(|value| self.store(*pointer, value, span))?,
            Kind::Call { function, arguments, result } => {
                let arguments = arguments.iter().map(|&argument| self.operand(argument)).collect::<Result<_>>()?;
                let value = self.call(*function, arguments, span)?;
                result.iter().for_each(|id| self.frame.operands[id.index()] = value.clone().map(Operand::Value));
            }
            Kind::If { condition, accept, reject } => {
                let holds = self.condition(*condition)?;
                let branch = self.builder.fork(holds);
                self.block(accept)?;
                let branch = self.builder.otherwise(branch);
                self.block(reject)?;
                self.builder.join(branch)?;
            }
            Kind::ShortCircuit(circuit) => self.logic(circuit, span)?,
            Kind::Switch { selector, cases } => self.switch(*selector, cases, span)?,
            Kind::Loop { body, continuing, break_if } => {
                let outer = (self.frame.break_to, self.frame.continue_to);
                self.unroll(span, |this, scopes, _| {
                    let turn = this.builder.open();
                    (this.frame.break_to, this.frame.continue_to) = (Some(scopes.whole), Some(turn));
                    this.block(body)?;
                    this.builder.close(turn)?;
                    this.block(continuing)?;
                    if let Some(break_if) = break_if.filter(|_| this.builder.is_live()) {
                        let stays = this.condition(break_if).map(|leaves| this.builder.not(leaves))?;
                        this.leave_unless(stays, scopes)?;
                    }
                    Ok(true)
                })?;
                (self.frame.break_to, self.frame.continue_to) = outer;
            }
            Kind::Break => self.jump(self.frame.break_to)?,
            Kind::Continue => self.jump(self.frame.continue_to)?,
            Kind::Return(value) => {
                if let (Some(value), Some((_, result))) = (value, self.frame.exit) {
                    self.value(*value).map(|value| self.builder.set(result, value))?;
                }
                self.jump(self.frame.exit.map(|(scope, _)| scope))?;
            }
            Kind::Unsupported(what) => {
                return Err(self.builder.error(&format!("{what} is not supported"), "move it to the caller"));
            }
        }
        Ok(())
    }

    fn jump(&mut self, scope: Option<Scope>) -> Result<()> {
        let scope = scope.ok_or_else(|| self.builder.error("this is outside any loop", "use `return`"))?;
        self.builder.jump(scope);
        Ok(())
    }

    fn condition(&mut self, id: Id) -> Result<NodeId> {
        let value = self.value(id)?;
        self.builder.at(self.frame.routine.spans[id.index()]).as_condition(&value)
    }

    fn call(&mut self, handle: Handle<Function>, arguments: Vec<Operand>, span: Span) -> Result<Option<Value>> {
        let function = &self.shader.module.functions[handle];
        let routine = match self.routines.insert(handle, None) {
            Some(Some(routine)) => routine,
            Some(None) => return Err(names::recursion(self.shader.source, user_name(&function.name), span)),
            None => Rc::new(Routine::new(self.shader, Some(function), self.are_calls_pure)?),
        };
        let result = self.inline(function, routine.clone(), arguments, span);
        self.routines.insert(handle, Some(routine));
        result
    }

    fn logic(&mut self, circuit: &ShortCircuit<'a>, span: Span) -> Result<()> {
        let &ShortCircuit { op, target, .. } = circuit;
        let left = self.condition(circuit.left)?;
        let left = if circuit.is_left_negated { self.builder.not(left) } else { left };
        let right = |this: &mut Self| this.block(&circuit.actions).and_then(|()| this.condition(circuit.right));
        let value = self.short_circuit(op, left, right)?;
        self.store(target, value.into(), span)
    }

    fn switch(&mut self, selector: Id, cases: &[Case<Vec<Action<'a>>>], span: Span) -> Result<()> {
        let selector = self.value(selector).and_then(|value| self.builder.as_number(&value))?;
        let scope = self.builder.open();
        let outer = self.frame.break_to.replace(scope);
        control::switch(self, selector, cases, span, |this, chosen| {
            cases[chosen].iter().try_for_each(|case| this.block(&case.body))
        })?;
        self.frame.break_to = outer;
        self.builder.close(scope)
    }
}
