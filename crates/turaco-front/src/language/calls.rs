//! What each called name means. Every call is checked, even one that no run reaches.

use rustc_hash::FxHashMap;

use super::syntax::{Definition, File};
use crate::builder::Function;
use crate::names;
use turaco_core::graph::{Binary, Unary};
use turaco_core::{Result, Source, Span};

/// The functions that are not an operator of the graph under its own name.
const BUILT_IN: [(&str, Function); 26] = [
    ("log", Function::Unary(Unary::Ln)),
    ("arcsin", Function::Unary(Unary::Asin)),
    ("arccos", Function::Unary(Unary::Acos)),
    ("arctan", Function::Unary(Unary::Atan)),
    ("add", Function::Binary(Binary::Add)),
    ("mul", Function::Binary(Binary::Mul)),
    ("div", Function::Binary(Binary::Div)),
    ("pow", Function::Binary(Binary::Pow)),
    ("atan2", Function::Binary(Binary::Atan2)),
    ("hypot", Function::Binary(Binary::Hypot)),
    ("mod", Function::Binary(Binary::Mod)),
    ("recip", Function::Recip),
    ("inv", Function::Recip),
    ("abs", Function::Abs),
    ("min", Function::Min),
    ("max", Function::Max),
    ("clamp", Function::Clamp),
    ("step", Function::Step),
    ("smoothstep", Function::Smoothstep),
    ("mix", Function::Mix),
    ("select", Function::Select),
    ("dot", Function::Dot),
    ("cross", Function::Cross),
    ("length", Function::Length),
    ("normalize", Function::Normalize),
    ("unknown", Function::Unknown),
];

#[derive(Clone, Copy)]
pub(super) enum Callee {
    BuiltIn(Function),
    /// A position in the file's functions.
    Helper(usize),
}

pub(super) struct Functions<'a> {
    pub file: &'a File<'a>,
    callees: FxHashMap<&'a str, Callee>,
}

impl<'a> Functions<'a> {
    pub fn resolve(source: &Source, file: &'a File<'a>) -> Result<Self> {
        let built_in = Unary::ALL.iter().map(|&op| (op.name(), Function::Unary(op))).chain(BUILT_IN);
        let mut callees: FxHashMap<_, _> = built_in.map(|(name, function)| (name, Callee::BuiltIn(function))).collect();
        if file.paper_form {
            callees.insert("log", Callee::BuiltIn(Function::Unary(Unary::Log1p)));
        }
        for (position, function) in file.functions.iter().enumerate() {
            let problem = match function.name {
                Some(name) if matches!(callees.insert(name, Callee::Helper(position)), Some(Callee::Helper(_))) => {
                    (format!("`{name}` is defined twice"), "rename or remove one")
                }
                None if file.functions[position + 1..].iter().any(|later| later.name.is_none()) => {
                    ("only the program's own function may go without a name".to_owned(), "name this helper")
                }
                _ => continue,
            };
            return Err(source.error(function.span, &problem.0, problem.1));
        }
        let functions = Self { file, callees };
        for &call in file.functions.iter().flat_map(|function| &function.calls) {
            functions.check_call(source, call)?;
        }
        functions.refuse_recursion(source)?;
        Ok(functions)
    }

    /// The meaning of a name that the file calls.
    pub fn callee(&self, name: &str) -> Callee {
        self.callees[name]
    }

    /// The function that is the program: the one asked for, else the unnamed one, else the last.
    pub fn entry(&self, source: &Source, wanted: Option<&str>) -> Result<&'a Definition<'a>> {
        let functions = &self.file.functions;
        if wanted.is_none() {
            let unnamed = functions.iter().find(|function| function.name.is_none());
            return Ok(unnamed.unwrap_or(&functions[functions.len() - 1]));
        }
        let named = functions.iter().filter_map(|function| Some((function.name?, function)));
        names::choose_function(source, named.collect(), wanted)
    }

    fn check_call(&self, source: &Source, call: Span) -> Result<()> {
        let name = source.excerpt(call);
        match self.callees.get(name) {
            None => {
                let advice = names::suggest(name, self.callees.keys().copied(), "define it with `fun`");
                Err(source.error(call, &format!("unknown function `{name}`"), &advice))
            }
            Some(Callee::BuiltIn(_)) if name == "log" && self.file.paper_form && self.file.has_infix => {
                let problem = "`log` is ambiguous: it is ln(1 + x) in the paper's form, which the trailing `return` \
                               suggests, but ln(x) in a program with operators such as `+`";
                Err(source.error(call, problem, "write `ln` or `log1p`"))
            }
            Some(_) => Ok(()),
        }
    }

    fn refuse_recursion(&self, source: &Source) -> Result<()> {
        let functions = &self.file.functions;
        // A depth-first walk that looks at each call once. A function is open while it is on the stack.
        let mut calls: Vec<_> = functions.iter().map(|function| function.calls.iter()).collect();
        let mut open = vec![false; functions.len()];
        for first in 0..functions.len() {
            let mut stack = vec![first];
            while let Some(&caller) = stack.last() {
                open[caller] = true;
                let Some(&call) = calls[caller].next() else {
                    open[caller] = false;
                    stack.pop();
                    continue;
                };
                match self.callee(source.excerpt(call)) {
                    Callee::Helper(callee) if open[callee] => {
                        return Err(names::recursion(source, source.excerpt(call), call));
                    }
                    Callee::Helper(callee) => stack.push(callee),
                    Callee::BuiltIn(_) => {}
                }
            }
        }
        Ok(())
    }
}
