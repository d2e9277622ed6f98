//! The top-level declarations of a GLSL file, without what only a driver needs to know.

use rustc_hash::FxHashSet;
use turaco_core::{Result, Source, Span};

use crate::shader::text::{Token, closer, outermost};

/// Qualifiers of a variable that the application or the previous stage sets.
const SUPPLIED: [&str; 5] = ["uniform", "in", "varying", "attribute", "buffer"];
/// Other qualifiers of a global variable.
const IGNORED: [&str; 16] = [
    "out",
    "shared",
    "flat",
    "smooth",
    "noperspective",
    "centroid",
    "sample",
    "patch",
    "invariant",
    "readonly",
    "writeonly",
    "coherent",
    "volatile",
    "restrict",
    "row_major",
    "column_major",
];

/// Variables that a file may use without declaring them: the language's own, and Shadertoy's.
const AMBIENT: [(&str, &str); 11] = [
    ("gl_FragCoord", "vec4"),
    ("gl_FrontFacing", "bool"),
    ("gl_PointCoord", "vec2"),
    ("gl_FragColor", "vec4"),
    ("gl_Position", "vec4"),
    ("iResolution", "vec3"),
    ("iTime", "float"),
    ("iTimeDelta", "float"),
    ("iFrame", "int"),
    ("iMouse", "vec4"),
    ("iDate", "vec4"),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Function,
    Prototype,
    /// Variables or a struct.
    Data,
    Constant,
    /// Variables that are set from outside. The application may replace a uniform's first value.
    Supplied,
}

pub(super) struct Declaration {
    pub kind: Kind,
    pub tokens: Vec<Token>,
    /// The positions of the names that it declares.
    pub names: Vec<usize>,
}

impl Declaration {
    fn new(tokens: Vec<Token>, is_supplied: bool) -> Self {
        let outer: Vec<usize> = outermost(&tokens).collect();
        let opener = outer.iter().copied().find(|&position| tokens[position].is("(") || tokens[position].is("="));
        let (kind, names) = match opener {
            Some(opener @ 2..) if tokens[opener].is("(") => {
                (if tokens[tokens.len() - 1].is("}") { Kind::Function } else { Kind::Prototype }, vec![opener - 1])
            }
            _ if tokens[0].is("const") => (Kind::Constant, declared_names(&tokens, &outer[1..])),
            _ => (if is_supplied { Kind::Supplied } else { Kind::Data }, declared_names(&tokens, &outer)),
        };
        Self { kind, tokens, names }
    }

    pub fn is_data(&self) -> bool {
        !matches!(self.kind, Kind::Function | Kind::Prototype)
    }

    pub fn names(&self) -> impl Iterator<Item = &Token> {
        self.names.iter().map(|&position| &self.tokens[position])
    }

    /// A function's name.
    pub fn name(&self) -> &Token {
        &self.tokens[self.names[0]]
    }

    /// A function's tokens up to the end of its parameters, and those after.
    pub fn header_and_body(&self) -> (&[Token], &[Token]) {
        self.tokens.split_at(closer(&self.tokens, self.names[0] + 1).map_or(self.tokens.len(), |end| end + 1))
    }

    /// The tokens of each parameter of a function.
    pub fn parameters(&self) -> impl Iterator<Item = &[Token]> {
        let header = self.header_and_body().0;
        let list = header.get(self.names[0] + 2..header.len() - 1).unwrap_or_default();
        list.split(|token| token.is(",")).filter(|tokens| tokens.first().is_some_and(|first| !first.is("void")))
    }

    /// The positions of a function's `out` and `inout` parameters.
    pub fn written(&self) -> impl Iterator<Item = usize> {
        let is_written = |tokens: &[Token]| tokens.iter().any(|token| token.is("out") || token.is("inout"));
        self.parameters().enumerate().filter(move |(_, tokens)| is_written(tokens)).map(|(position, _)| position)
    }

    /// Such as `mix(vec3,float[2])`, which tells overloads apart.
    pub fn label(&self) -> String {
        let spell = |tokens: &[Token]| {
            let words = tokens.iter().map(|token| &*token.text);
            let mut words = words.filter(|word| !matches!(*word, "const" | "in" | "out" | "inout"));
            let (ty, mut depth) = (words.next(), 0);
            let lengths = words.filter(|word| {
                depth += i32::from(*word == "[") - i32::from(*word == "]");
                depth > 0 || *word == "]"
            });
            ty.into_iter().chain(lengths).collect::<String>()
        };
        format!("{}({})", self.name().text, self.parameters().map(spell).collect::<Vec<_>>().join(","))
    }
}

/// The names after a type or `struct`, leaving out those in initialisers.
fn declared_names(tokens: &[Token], outer: &[usize]) -> Vec<usize> {
    let mut in_initialiser = false;
    let names = outer.iter().copied().skip(1).filter(|&position| {
        let token = &tokens[position];
        in_initialiser = (in_initialiser || token.is("=")) && !token.is(",");
        !in_initialiser && token.is_name()
    });
    names.collect()
}

pub(super) fn split(source: &Source, tokens: &[Token]) -> Result<Vec<Declaration>> {
    let (mut declarations, mut start, mut is_body) = (Vec::new(), 0, false);
    // A file with no guard may be included twice.
    let mut seen = FxHashSet::default();
    for position in outermost(tokens) {
        let token = &tokens[position];
        if token.is("{") {
            is_body = position > 0 && tokens[position - 1].is(")");
        } else if token.is(";") || (token.is("}") && is_body) {
            let whole = &tokens[start..=position];
            if seen.insert(whole.iter().map(|token| &*token.text).collect::<Vec<_>>()) {
                declare(whole, false, &mut declarations);
            }
            start = position + 1;
        }
    }
    if let Some(first) = tokens.get(start) {
        return Err(source.error(first.span, "this declaration never ends", "check its brackets and its `;`"));
    }
    let declared: FxHashSet<&str> = declarations.iter().flat_map(Declaration::names).map(|name| &*name.text).collect();
    let ambient = AMBIENT.into_iter().filter(|(name, _)| !declared.contains(name));
    let ambient = ambient
        .map(|(name, ty)| Declaration::new([ty, name, ";"].map(|text| Token::new(text, Span::default())).into(), true));
    let ambient: Vec<_> = ambient.collect();
    Ok(ambient.into_iter().chain(declarations).collect())
}

fn declare(tokens: &[Token], is_member: bool, declarations: &mut Vec<Declaration>) {
    let (mut rest, mut is_supplied) = (tokens, is_member);
    while let [first, others @ ..] = rest {
        is_supplied |= SUPPLIED.contains(&&*first.text);
        rest = match &*first.text {
            "layout" => &others[closer(others, 0).map_or(0, |closer| closer + 1)..],
            qualifier if SUPPLIED.contains(&qualifier) || IGNORED.contains(&qualifier) => others,
            _ => break,
        };
    }
    match rest {
        [] | [_] | [_, _] => {}
        [first, ..] if first.is("precision") => {}
        // A block with no instance name makes each member a global variable.
        [_, opener, members @ .., closer, _] if opener.is("{") && closer.is("}") && !is_member => {
            members.split_inclusive(|token| token.is(";")).for_each(|member| declare(member, true, declarations));
        }
        [name, opener, ..] if opener.is("{") && !name.is("struct") => {
            let keyword = Token::new("struct", name.span);
            declarations.push(Declaration::new([&[keyword], &without_layouts(rest)[..]].concat(), is_supplied));
        }
        _ => declarations.push(Declaration::new(rest.to_vec(), is_supplied)),
    }
}

/// A block's tokens without the qualifiers of its members.
fn without_layouts(tokens: &[Token]) -> Vec<Token> {
    let mut in_layout = false;
    let kept = tokens.iter().filter(|token| {
        let is_layout = in_layout || token.is("layout");
        in_layout = is_layout && !token.is(")");
        !is_layout && !IGNORED.contains(&&*token.text)
    });
    kept.cloned().collect()
}
