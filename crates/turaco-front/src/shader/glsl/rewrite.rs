//! Declarations as text that naga reads rightly.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::{Declaration, Kind, outermost};
use super::file::{File, is_opaque};
use super::tokens::Token;
use crate::shader::RENAMED;
use turaco_core::Span;

/// Names that naga reserves or misreads, as it does those that start with `gl_`.
const CLASHING: [&str; 5] = ["main", "sample", "buffer", "shared", "modf"];

/// Tokens in the length of an array.
const LONGEST_LENGTH: usize = 64;
pub(super) const INITIALISER: &str = "initialise__";

pub(super) struct Rewritten {
    pub text: String,
    /// Where each token starts in the text, with its place in the user's file.
    pub starts: Vec<(u32, Span)>,
    /// The stretches of the text that declare the chosen function.
    pub entry: Vec<Range<usize>>,
}

fn suffix(name: &str) -> &'static str {
    if CLASHING.contains(&name) || name.starts_with("gl_") { RENAMED } else { "" }
}

impl Rewritten {
    pub fn new(file: &File, needed: &[&Declaration], entry: &Declaration) -> Self {
        let mut rewritten = Self { text: prelude(file), starts: Vec::new(), entry: Vec::new() };
        let structs = needed.iter().flat_map(|declaration| {
            let bodies = declaration.tokens.split(|token| token.is("struct")).skip(1);
            bodies.flat_map(|body| body.iter().take_while(|token| !token.is("}")))
        });
        let (members, label): (FxHashSet<&str>, _) = (structs.map(|token| &*token.text).collect(), entry.label());
        for declaration in needed {
            let start = rewritten.text.len();
            rewritten.declare(declaration, &members);
            if !matches!(declaration.kind, Kind::Data { .. }) && declaration.label() == label {
                rewritten.entry.push(start..rewritten.text.len());
            }
        }
        // naga drops a global variable's initialiser if it cannot work it out, so a function runs each one again.
        rewritten.text += &format!("void {INITIALISER}() {{");
        needed.iter().for_each(|declaration| rewritten.initialise(declaration));
        rewritten.text += "} void main() {}";
        rewritten
    }

    fn initialise(&mut self, Declaration { kind, tokens, names }: &Declaration) {
        if !matches!(kind, Kind::Data { .. }) || tokens[0].is("const") {
            return;
        }
        for &name in names {
            let rest = &tokens[name..];
            let ends = |&position: &usize| rest[position].is(",") || rest[position].is(";");
            let declarator = &rest[..outermost(rest).find(ends).unwrap_or(0)];
            let Some(sign) = declarator.iter().position(|token| token.is("=")) else { continue };
            let (target, value) = (&declarator[0], &declarator[sign..]);
            // A list in braces can only start a new variable.
            let is_list = value.get(1).is_some_and(|first| first.is("{"));
            if is_list {
                self.text += "{";
                tokens[..names[0]].iter().for_each(|token| self.push(&token.text, token.span));
                self.text += "list__";
                declarator[1..].iter().for_each(|token| self.push(&token.text, token.span));
                self.text += ";";
            }
            self.push(&target.text, target.span);
            if is_list {
                self.text += "= list__; }";
            } else {
                value.iter().for_each(|token| self.push(&token.text, token.span));
                self.text += ";";
            }
        }
    }

    fn push(&mut self, text: &str, span: Span) {
        self.starts.push((self.text.len() as u32, span));
        self.text.extend([text, suffix(text), " "]);
    }

    fn declare(&mut self, declaration: &Declaration, members: &FxHashSet<&str>) {
        let (tokens, is_data) = (&declaration.tokens, matches!(declaration.kind, Kind::Data { .. }));
        // naga drops a last parameter that has no name.
        let unnamed = (!is_data
            && declaration.parameters().last().is_some_and(|last| Declaration::unqualified(last).count() == 1))
        .then(|| outermost(tokens).filter(|&position| tokens[position].is(")")).last());
        let (mut position, mut lengths) = (0, LocalLengths::default());
        let restarts = restarts(tokens);
        while let Some(token) = tokens.get(position) {
            if let Some(&ty) = restarts.get(&position) {
                self.text += ";";
                ty.iter().for_each(|token| self.push(&token.text, token.span));
                position += 1;
                continue;
            }
            if let Some(value) = lengths.visit(tokens, position).filter(|_| !is_data) {
                self.push(&value, token.span);
                position += 1;
                continue;
            }
            if unnamed == Some(Some(position)) {
                self.push("unnamed", token.span);
            }
            // naga cannot assign to `m[0].x`, though it can to `m[0][0]`.
            if let [closer, dot, name, ..] = &tokens[position.saturating_sub(1)..]
                && closer.is("]")
                && dot.is(".")
                && name.text.len() == 1
                && !members.contains(&*name.text)
                && let Some(index) = ["xyzw", "rgba", "stpq"].iter().find_map(|letters| letters.find(&*name.text))
            {
                self.push(&format!("[{index}]"), dot.span.to(name.span));
                position += 2;
                continue;
            }
            if let Some(length) = implied_length(&tokens[position.saturating_sub(1)..]) {
                self.push(&length.to_string(), token.span);
            }
            // A struct may hold a sampler that the function never touches.
            self.push(if is_data && is_opaque(&token.text) { "int" } else { &token.text }, token.span);
            position += 1;
        }
    }
}

/// For tokens that start with `[]`, the number of values in the initialiser, which naga does not count.
fn implied_length(tokens: &[Token]) -> Option<usize> {
    let [opener, closer, rest @ ..] = tokens else { return None };
    if !opener.is("[") || !closer.is("]") {
        return None;
    }
    let start = rest.iter().position(|token| matches!(&*token.text, "(" | "{" | ";" | "," | ")"))?;
    let values = rest[start + 1..].get(..outermost(&rest[start..]).nth(1)?.checked_sub(2)?)?;
    (rest[start].nesting() > 0).then(|| 1 + outermost(values).filter(|&position| values[position].is(",")).count())
}

/// naga makes `b` an array too in `float a[2], b;`. Gives each comma at which such a declaration must start again, with
/// the type to start with.
fn restarts<'t, 'a>(tokens: &'t [Token<'a>]) -> FxHashMap<usize, &'t [Token<'a>]> {
    let mut restarts = FxHashMap::default();
    for start in (0..tokens.len()).filter(|&start| start == 0 || matches!(&*tokens[start - 1].text, ";" | "{" | "}")) {
        let (rest, name) = (&tokens[start..], if tokens[start].is("") || tokens[start].is("const") { 2 } else { 1 });
        let is_keyword = |token: &Token| matches!(&*token.text, "return" | "else" | "do" | "case" | "struct");
        if rest.len() <= name + 1 || !rest[name - 1].is_name() || is_keyword(&rest[name - 1]) || !rest[name].is_name() {
            continue;
        }
        let mut after_array = false;
        for position in outermost(rest).take_while(|&position| !rest[position].is(";")) {
            after_array |= rest[position].is("[");
            restarts.extend((after_array && rest[position].is(",")).then_some((start + position, &rest[..name])));
        }
    }
    restarts
}

/// naga knows only global constants where it reads an array's length, so a local one is replaced by its value there.
#[derive(Default)]
struct LocalLengths<'t> {
    values: FxHashMap<&'t str, String>,
    /// The end of the length that is being read.
    end: usize,
}

impl<'t> LocalLengths<'t> {
    /// Takes each token in turn, and returns any text to put in its place.
    fn visit(&mut self, tokens: &'t [Token], position: usize) -> Option<String> {
        let ahead = &tokens[position..tokens.len().min(position + LONGEST_LENGTH)];
        match ahead {
            [keyword, _, name, sign, rest @ ..] if keyword.is("const") && sign.is("=") => {
                let value = rest.iter().take_while(|token| !token.is(";") && !token.is(","));
                let value: String =
                    value.map(|token| self.values.get(&*token.text).map_or(&*token.text, |it| it)).collect();
                self.values.extend((value.len() < 4 * LONGEST_LENGTH).then(|| (&*name.text, format!("({value})"))));
            }
            [opener, ..] if opener.is("[") && position >= 2 => {
                let (closer, before) = (outermost(ahead).nth(1)?, &tokens[position - 2]);
                let is_declared = before.is_name() && !before.is("return") && !before.is("else");
                if is_declared || ahead.get(closer + 1).is_some_and(|next| next.is("(") || next.is_name()) {
                    self.end = position + closer;
                }
            }
            [name, ..] if position < self.end => return self.values.get(&*name.text).cloned(),
            _ => {}
        }
        None
    }
}

/// The variables that need no declaration, and the built-in functions that naga lacks.
fn prelude(file: &File) -> String {
    let mut text = "#version 450\n".to_owned();
    text.extend(file.ambient().map(|(name, ty)| format!("{ty} {name}{};\n", suffix(name))));
    if !file.declares("modf") {
        text.extend(["float", "vec2", "vec3", "vec4"].map(|ty| {
            format!("{ty} modf{RENAMED}({ty} x, out {ty} whole) {{ whole = trunc(x); return x - whole; }}\n")
        }));
    }
    if !file.declares("matrixCompMult") {
        text.extend((2..=4).map(|size| {
            let body = format!("for (int i = 0; i < {size}; i++) {{ a[i] *= b[i]; }} return a;");
            format!("mat{size} matrixCompMult(mat{size} a, mat{size} b) {{ {body} }}\n")
        }));
    }
    text
}
