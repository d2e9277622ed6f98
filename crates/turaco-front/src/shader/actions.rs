//! naga's statements as a list of actions with places in the user's file, and with `&&` and `||` put back together.

use naga::front::Typifier;
use naga::proc::ResolveContext;
use naga::{Arena, BinaryOperator, Block, Expression, Function, Handle, Literal, Statement, SwitchValue, TypeInner};

use super::Shader;
use turaco_core::graph::Logic;
use turaco_core::{Result, Span};

/// The search for the call around an argument gives up after this many bytes.
const CALL_REACH: usize = 1000;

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
        cases: Vec<Case<'a>>,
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

/// `left op right`, where `actions` compute the right side.
pub(super) struct ShortCircuit<'a> {
    pub op: Logic,
    pub left: Id,
    pub is_left_negated: bool,
    pub actions: Vec<Action<'a>>,
    pub right: Id,
    /// Whether the actions change no variable, so that skipping them needs no branch.
    pub is_pure: bool,
    /// The expression that this is, or else the pointer that it is stored through.
    pub target: Id,
}

pub(super) struct Case<'a> {
    /// Nothing for `default`.
    pub label: Option<f64>,
    pub body: Vec<Action<'a>>,
    pub falls_through: bool,
}

/// A function made ready to run, or the module's constant expressions with no actions.
pub(super) struct Routine<'a> {
    pub expressions: &'a Arena<Expression>,
    pub spans: Vec<Span>,
    pub actions: Vec<Action<'a>>,
    types: Typifier,
    shader: &'a Shader<'a>,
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
            are_calls_pure,
        };
        for (id, expression) in expressions.iter() {
            let span = shader.places.find(expressions.get_span(id)).unwrap_or_else(|| routine.guess_span(expression));
            routine.spans.push(span);
        }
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

    /// naga gives a call of a GLSL built-in no place, so this looks for the call around an argument.
    fn guess_span(&self, expression: &Expression) -> Span {
        let operands = match *expression {
            Expression::Math { arg, arg1, arg2, .. } => [Some(arg), arg1, arg2],
            Expression::Binary { left, right, .. } => return self.spans[left.index()].to(self.spans[right.index()]),
            Expression::Select { condition: id, .. } | Expression::Relational { argument: id, .. } => {
                [Some(id), None, None]
            }
            _ => [None; 3],
        };
        let written =
            operands.into_iter().flatten().filter(|&id| !matches!(self.expressions[id], Expression::Splat { .. }));
        let last = written.map(|id| self.spans[id.index()]).max_by_key(|span| span.start);
        last.map_or(self.shader.span, |argument| enclosing_call(&self.shader.source.text, argument).unwrap_or(argument))
    }

    fn block(&self, block: &'a Block) -> Vec<Action<'a>> {
        let mut actions = Vec::new();
        for (statement, span) in block.span_iter() {
            let span = self.shader.places.find(*span).unwrap_or(self.shader.span);
            let kind = match statement {
                Statement::Emit(range) => {
                    range.clone().for_each(|id| self.emit(id, &mut actions));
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

    /// naga computes both sides of GLSL's `&&` and `||`, so the actions of the right side are taken back.
    fn emit(&self, id: Id, actions: &mut Vec<Action<'a>>) {
        let span = self.spans[id.index()];
        let (op, left, right) = match self.expressions[id] {
            Expression::Binary { op: BinaryOperator::LogicalAnd, left, right } => (Logic::And, left, right),
            Expression::Binary { op: BinaryOperator::LogicalOr, left, right } => (Logic::Or, left, right),
            _ => return actions.push(Action { kind: Kind::Evaluate(id), span }),
        };
        let right_start = self.spans[left.index()].end.max(span.start);
        let is_earlier = |action: &Action| match action.kind {
            Kind::Evaluate(other) => {
                other <= left || (action.span != self.shader.span && action.span.end <= span.start)
            }
            Kind::ShortCircuit(ShortCircuit { target, .. }) | Kind::Call { result: Some(target), .. }
                if target <= left =>
            {
                true
            }
            _ => action.span.start < right_start,
        };
        let taken = actions.split_off(actions.iter().rposition(is_earlier).map_or(0, |position| position + 1));
        let is_pure = self.is_pure(&taken);
        let circuit = ShortCircuit { op, left, is_left_negated: false, actions: taken, right, is_pure, target: id };
        actions.push(Action { kind: Kind::ShortCircuit(circuit), span });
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
            return Kind::ShortCircuit(ShortCircuit {
                op,
                left,
                is_left_negated,
                actions,
                right,
                is_pure: true,
                target,
            });
        }
        Kind::If { condition, accept, reject }
    }

    fn is_pure(&self, actions: &[Action]) -> bool {
        actions.iter().all(|action| match &action.kind {
            Kind::Evaluate(_) => true,
            Kind::ShortCircuit(inner) => inner.is_pure && self.is_temporary(inner.target),
            Kind::Call { arguments, .. } => {
                self.are_calls_pure && arguments.iter().all(|&argument| self.ty(argument).pointer_space().is_none())
            }
            _ => false,
        })
    }

    /// Whether only the expression around a `&&` or `||` can see its result.
    fn is_temporary(&self, target: Id) -> bool {
        let text = self.shader.source.excerpt(self.spans[target.index()]);
        matches!(self.expressions[target], Expression::Binary { .. }) || text.contains("&&") || text.contains("||")
    }
}

/// From the name before the bracket that is open at `argument`, to the bracket that closes it.
fn enclosing_call(text: &str, argument: Span) -> Option<Span> {
    let unmatched = |positions: &mut dyn Iterator<Item = usize>, inward: u8, outward: u8| {
        let mut depth = 0;
        positions.take(CALL_REACH).find(|&position| {
            let byte = text.as_bytes()[position];
            depth += i32::from(byte == inward) - i32::from(byte == outward);
            depth < 0
        })
    };
    let mut start = argument.start as usize;
    loop {
        let opener = unmatched(&mut (0..start.min(text.len())).rev(), b')', b'(')?;
        start = text[..opener].trim_end().trim_end_matches(|letter: char| letter.is_ascii_alphanumeric()).len();
        if text[start..].starts_with(|letter: char| letter.is_ascii_alphabetic()) {
            return Some(Span::from(start..unmatched(&mut (opener + 1..text.len()), b'(', b')')? + 1));
        }
        start = opener;
    }
}
