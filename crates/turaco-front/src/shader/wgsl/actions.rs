//! naga's statements as a list of actions with places in the user's file, and with `&&` and `||` put back together.

use naga::front::Typifier;
use naga::proc::ResolveContext;
use naga::{Arena, Block, Expression, Function, Handle, Literal, Statement, SwitchValue, TypeInner};

use super::Shader;
use crate::shader::control::Case;
use turaco_core::graph::Logic;
use turaco_core::{Result, Span};

pub(super) type Id = Handle<Expression>;

pub(super) struct Action<'a> {
    pub kind: Kind<'a>,
    pub span: Span,
}

pub(super) enum Kind<'a> {
    Evaluate(Id),
    Store {
        pointer: Id,
        value: Id,
    },
    Call {
        function: Handle<Function>,
        arguments: &'a [Id],
        result: Option<Id>,
    },
    If {
        condition: Id,
        accept: Vec<Action<'a>>,
        reject: Vec<Action<'a>>,
    },
    ShortCircuit(ShortCircuit<'a>),
    Switch {
        selector: Id,
        cases: Vec<Case<Vec<Action<'a>>>>,
    },
    Loop {
        body: Vec<Action<'a>>,
        continuing: Vec<Action<'a>>,
        break_if: Option<Id>,
    },
    Break,
    Continue,
    Return(Option<Id>),
    /// With its name in messages.
    Unsupported(&'static str),
}

/// `left op right`, where `actions` compute the right side and change no variable.
pub(super) struct ShortCircuit<'a> {
    pub op: Logic,
    pub left: Id,
    pub is_left_negated: bool,
    pub actions: Vec<Action<'a>>,
    pub right: Id,
    /// The pointer that the result is stored through.
    pub target: Id,
}

/// A function made ready to run, or the module's constant expressions with no actions.
pub(super) struct Routine<'a> {
    pub expressions: &'a Arena<Expression>,
    pub spans: Vec<Span>,
    pub actions: Vec<Action<'a>>,
    types: Typifier,
    shader: &'a Shader<'a>,
    function: Option<&'a Function>,
    are_calls_pure: bool,
}

impl<'a> Routine<'a> {
    /// `are_calls_pure` says that no function writes to a global variable.
    pub fn new(shader: &'a Shader<'a>, function: Option<&'a Function>, are_calls_pure: bool) -> Result<Self> {
        let (module, no_locals) = (shader.module, Arena::new());
        let expressions = function.map_or(&module.global_expressions, |function| &function.expressions);
        let (locals, arguments) = function.map_or((&no_locals, &[][..]), |it| (&it.local_variables, &it.arguments));
        let mut routine = Self {
            expressions,
            spans: Vec::new(),
            actions: Vec::new(),
            types: Typifier::new(),
            shader,
            function,
            are_calls_pure,
        };
        let place = |id: Id| shader.linked.place(expressions.get_span(id)).unwrap_or(shader.span);
        routine.spans = expressions.iter().map(|(id, _)| place(id)).collect();
        // Each step of growth walks the whole arena, so single steps are taken only to find an error's place.
        let context = ResolveContext::with_locals(module, locals, arguments);
        if let Some((id, _)) = expressions.iter().next_back()
            && let Err(error) = routine.types.grow(id, expressions, &context)
        {
            let mut ids = expressions.iter().map(|(id, _)| id);
            let culprit = ids.find(|&id| routine.types.grow(id, expressions, &context).is_err()).unwrap_or(id);
            return Err(shader.source.error(routine.spans[culprit.index()], &error.to_string(), ""));
        }
        routine.actions = function.map(|function| routine.block(&function.body)).unwrap_or_default();
        Ok(routine)
    }

    pub fn ty(&self, id: Id) -> &TypeInner {
        self.types.get(id, &self.shader.module.types)
    }

    fn block(&self, block: &'a Block) -> Vec<Action<'a>> {
        let mut actions = Vec::new();
        for (statement, span) in block.span_iter() {
            let span = self.shader.linked.place(*span).unwrap_or(self.shader.span);
            let kind = match statement {
                Statement::Emit(range) => {
                    actions.extend(
                        range.clone().map(|id| Action { kind: Kind::Evaluate(id), span: self.spans[id.index()] }),
                    );
                    continue;
                }
                Statement::Block(inner) => {
                    actions.extend(self.block(inner));
                    continue;
                }
                Statement::If { condition, accept, reject } => self.branch(*condition, accept, reject),
                Statement::Switch { selector, cases } => {
                    let case = |case: &'a naga::SwitchCase| {
                        let label = match case.value {
                            SwitchValue::I32(label) => Some(label.into()),
                            SwitchValue::U32(label) => Some(label.into()),
                            SwitchValue::Default => None,
                        };
                        Case { label, body: self.block(&case.body), falls_through: case.fall_through }
                    };
                    Kind::Switch { selector: *selector, cases: cases.iter().map(case).collect() }
                }
                Statement::Loop { body, continuing, break_if } => {
                    Kind::Loop { body: self.block(body), continuing: self.block(continuing), break_if: *break_if }
                }
                Statement::Store { pointer, value } => Kind::Store { pointer: *pointer, value: *value },
                Statement::Call { function, arguments, result } => {
                    Kind::Call { function: *function, arguments, result: *result }
                }
                Statement::Break => Kind::Break,
                Statement::Continue => Kind::Continue,
                Statement::Return { value } => Kind::Return(*value),
                Statement::Kill => Kind::Unsupported("`discard`"),
                Statement::ImageStore { .. } | Statement::ImageAtomic { .. } => {
                    Kind::Unsupported("writing to textures")
                }
                _ => Kind::Unsupported("work shared between invocations"),
            };
            actions.push(Action { kind, span });
        }
        actions
    }

    /// naga writes WGSL's `a && b` as `if a { t = b } else { t = false }`, which must add no letter to the path.
    fn branch(&self, condition: Id, accept: &'a Block, reject: &'a Block) -> Kind<'a> {
        let (mut accept, reject) = (self.block(accept), self.block(reject));
        if let [Action { kind: Kind::Store { pointer: target, value }, .. }] = reject[..]
            && let Expression::Literal(Literal::Bool(otherwise)) = self.expressions[value]
            && let [rest @ .., Action { kind: Kind::Store { pointer, value: right }, .. }] = &accept[..]
            && *pointer == target
            && self.is_pure(rest)
        {
            let (op, right) = (if otherwise { Logic::Or } else { Logic::And }, *right);
            accept.pop();
            let (left, is_left_negated, actions) = (condition, otherwise, accept);
            return Kind::ShortCircuit(ShortCircuit { op, left, is_left_negated, actions, right, target });
        }
        Kind::If { condition, accept, reject }
    }

    fn is_pure(&self, actions: &[Action]) -> bool {
        actions.iter().all(|action| match &action.kind {
            Kind::Evaluate(_) => true,
            Kind::ShortCircuit(inner) => self.is_temporary(inner.target),
            Kind::Call { arguments, .. } => {
                self.are_calls_pure && arguments.iter().all(|&argument| self.ty(argument).pointer_space().is_none())
            }
            _ => false,
        })
    }

    /// Whether only the expression around a `&&` or `||` can see its result.
    fn is_temporary(&self, target: Id) -> bool {
        let Expression::LocalVariable(local) = self.expressions[target] else { return false };
        self.function.is_some_and(|function| function.local_variables[local].name.is_none())
    }
}
