//! The top-level declarations of a GLSL file, without what only a driver needs to know.

use std::borrow::Cow;

use super::tokens::Token;
use turaco_core::program::signature::Passing;
use turaco_core::{Result, Source};

/// Qualifiers of a variable that the application or the previous stage sets.
const SUPPLIED: [&str; 5] = ["uniform", "in", "varying", "attribute", "buffer"];
/// Other qualifiers of a global variable.
const IGNORED: [&str; 14] = [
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
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Function,
    Prototype,
    /// Variables or a struct.
    Data {
        is_constant: bool,
    },
}

pub(super) struct Declaration<'a> {
    pub kind: Kind,
    pub tokens: Vec<Token<'a>>,
    /// The positions of the names that it declares.
    pub names: Vec<usize>,
}

impl<'a> Declaration<'a> {
    fn new(mut tokens: Vec<Token<'a>>, is_supplied: bool) -> Self {
        let outer: Vec<usize> = outermost(&tokens).collect();
        let opener = outer.iter().copied().find(|&position| tokens[position].is("(") || tokens[position].is("="));
        let (kind, names) = match opener {
            Some(opener @ 2..) if tokens[opener].is("(") => {
                (if tokens[tokens.len() - 1].is("}") { Kind::Function } else { Kind::Prototype }, vec![opener - 1])
            }
            _ => {
                let is_constant = tokens[0].is("const");
                (Kind::Data { is_constant }, declared_names(&tokens, &outer[usize::from(is_constant)..]))
            }
        };
        // naga cannot work out every constant. Only those that may go into an array's length have to stay constant.
        let parameters = opener.map_or(0, |opener| outermost(&tokens[opener..]).nth(1).unwrap_or(0));
        for position in 0..tokens.len() {
            let mut rest = tokens[position + 1..].iter().map(|token| &*token.text);
            let mut stays = || match rest.next() {
                Some("int" | "uint") => matches!(kind, Kind::Data { .. }) || position > names[0] + parameters,
                Some("float") => {
                    let is_number = |text: &str| text.starts_with(|first: char| first.is_ascii_digit());
                    rest.nth(1) == Some("=") && rest.next().is_some_and(is_number) && rest.next() == Some(";")
                }
                _ => false,
            };
            if tokens[position].is("const") && !stays() {
                tokens[position].text = Cow::Borrowed("");
            }
        }
        // The application may replace a uniform's first value, so nothing may be computed from it.
        let ends = outer.iter().copied().filter(|&position| matches!(&*tokens[position].text, "=" | "," | ";"));
        for pair in ends.collect::<Vec<_>>().windows(2).filter(|_| is_supplied) {
            if tokens[pair[0]].is("=") {
                tokens[pair[0]..pair[1]].iter_mut().for_each(|token| token.text = Cow::Borrowed(""));
            }
        }
        Self { kind, tokens, names }
    }

    pub fn names(&self) -> impl Iterator<Item = &Token<'a>> {
        self.names.iter().map(|&position| &self.tokens[position])
    }

    /// A function's name.
    pub fn name(&self) -> &Token<'a> {
        &self.tokens[self.names[0]]
    }

    /// A parameter's type and name.
    pub fn unqualified<'t>(parameter: &'t [Token]) -> impl Iterator<Item = &'t str> {
        parameter
            .iter()
            .map(|token| &*token.text)
            .filter(|text| !matches!(*text, "" | "const" | "in" | "out" | "inout"))
    }

    /// The tokens of each parameter of a function.
    pub fn parameters(&self) -> impl Iterator<Item = &[Token<'a>]> {
        let rest = &self.tokens[self.names[0] + 1..];
        let list = &rest[1..outermost(rest).nth(1).unwrap_or(1)];
        list.split(|token| token.is(",")).filter(|tokens| tokens.first().is_some_and(|first| !first.is("void")))
    }

    pub fn passing(&self) -> Vec<Passing> {
        let passing = |tokens: &[Token]| match tokens.iter().find(|token| token.is("out") || token.is("inout")) {
            Some(token) if token.is("out") => Passing::Out,
            Some(_) => Passing::InOut,
            None => Passing::In,
        };
        self.parameters().map(passing).collect()
    }

    /// Such as `mix(vec3,float)`, which tells overloads apart.
    pub fn label(&self) -> String {
        let types: Vec<&str> = self.parameters().filter_map(|tokens| Self::unqualified(tokens).next()).collect();
        format!("{}({})", self.name().text, types.join(","))
    }
}

/// The positions of the tokens that no bracket holds, with the outermost brackets themselves.
pub(super) fn outermost(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    (0..tokens.len()).filter(move |&position| {
        let before = depth;
        depth += tokens[position].nesting();
        before.min(depth) <= 0
    })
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

pub(super) fn split<'a>(source: &Source, tokens: &[Token<'a>]) -> Result<Vec<Declaration<'a>>> {
    let (mut declarations, mut start, mut is_body) = (Vec::new(), 0, false);
    for position in outermost(tokens) {
        let token = &tokens[position];
        if token.is("{") {
            is_body = position > 0 && tokens[position - 1].is(")");
        } else if token.is(";") || (token.is("}") && is_body) {
            declare(&tokens[start..=position], false, &mut declarations);
            start = position + 1;
        }
    }
    match tokens.get(start) {
        Some(first) => Err(source.error(first.span, "this declaration never ends", "check its brackets and its `;`")),
        None => Ok(declarations),
    }
}

fn declare<'a>(tokens: &[Token<'a>], is_member: bool, declarations: &mut Vec<Declaration<'a>>) {
    let (mut rest, mut is_supplied) = (tokens, is_member);
    while let [first, others @ ..] = rest {
        is_supplied |= SUPPLIED.contains(&&*first.text);
        rest = match &*first.text {
            "layout" => &others[outermost(others).nth(1).map_or(0, |closer| closer + 1)..],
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
        [name, opener, ..] if opener.is("{") => {
            let keyword = Token { text: "struct".into(), span: name.span };
            declarations.push(Declaration::new([&[keyword], &without_layouts(rest)[..]].concat(), is_supplied));
        }
        _ => declarations.push(Declaration::new(rest.to_vec(), is_supplied)),
    }
}

/// A block's tokens without the qualifiers of its members.
fn without_layouts<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut in_layout = false;
    let kept = tokens.iter().filter(|token| {
        let is_layout = in_layout || token.is("layout");
        in_layout = is_layout && !token.is(")");
        !is_layout && !IGNORED.contains(&&*token.text)
    });
    kept.cloned().collect()
}
