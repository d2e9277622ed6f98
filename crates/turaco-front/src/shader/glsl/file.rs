//! Which declarations of a GLSL file a function needs, and which of its variables are set from outside.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::{Declaration, Kind, outermost};
use super::tokens::Token;
use crate::names;
use crate::shader::{DERIVATIVES, TEXTURES};
use turaco_core::program::signature::Passing;
use turaco_core::{Result, Source};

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
/// A longer run of members and indices after a name is taken to be assigned to.
const LONGEST_ACCESS: usize = 256;

pub(super) struct File<'a> {
    declarations: &'a [Declaration<'a>],
    by_name: FxHashMap<&'a str, Vec<usize>>,
}

impl<'a> File<'a> {
    pub fn new(declarations: &'a [Declaration<'a>]) -> Self {
        let mut by_name = FxHashMap::<&str, Vec<usize>>::default();
        for (index, declaration) in declarations.iter().enumerate() {
            declaration.names().for_each(|name| by_name.entry(&name.text).or_default().push(index));
        }
        Self { declarations, by_name }
    }

    pub fn declares(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    /// Each name with its type.
    pub fn ambient(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        AMBIENT.into_iter().filter(|(name, _)| !self.declares(name))
    }

    fn named(&self, name: &str) -> impl Iterator<Item = (usize, Kind)> {
        self.by_name.get(name).into_iter().flatten().map(|&index| (index, self.declarations[index].kind))
    }

    fn functions(&self) -> impl Iterator<Item = (usize, &'a Declaration<'a>)> {
        self.declarations.iter().enumerate().filter(|(_, declaration)| declaration.kind == Kind::Function)
    }

    /// An overloaded function goes by its name and its parameters' types.
    pub fn choose(&self, source: &Source, wanted: Option<&str>) -> Result<usize> {
        let wanted = wanted.map(|wanted| wanted.replace(' ', ""));
        let labels = self.functions().map(|(index, function)| {
            let (name, label) = (&function.name().text, function.label());
            let is_overloaded = self.named(name).filter(|(_, kind)| *kind == Kind::Function).nth(1).is_some();
            (if is_overloaded || wanted.as_ref() == Some(&label) { label } else { name.to_string() }, index)
        });
        let labels: Vec<_> = labels.collect();
        let is_offered = |label: &str| label != "main" || labels.len() == 1 || wanted.is_some();
        let offered =
            labels.iter().map(|(label, index)| (label.as_str(), *index)).filter(|(label, _)| is_offered(label));
        names::choose_function(source, offered.collect(), wanted.as_deref())
    }

    /// The declarations that `entry` depends on, in the file's order.
    pub fn needed(&self, source: &Source, entry: usize) -> Result<Vec<&'a Declaration<'a>>> {
        let (mut needed, mut pending, mut seen) = (BTreeSet::from([entry]), vec![entry], FxHashSet::default());
        while let Some(index) = pending.pop() {
            let declaration @ Declaration { tokens, kind, names } = &self.declarations[index];
            for (position, token) in tokens.iter().enumerate() {
                let is_call = tokens.get(position + 1).is_some_and(|next| next.is("("));
                let is_member = position > 0 && tokens[position - 1].is(".");
                if !token.is_name() || is_member || (is_call && names.first() == Some(&position)) {
                    continue;
                }
                if *kind == Kind::Function && !self.declares(&token.text) {
                    refuse_unsupported(source, token, is_call)?;
                }
                if seen.insert((&token.text, is_call)) {
                    let meant =
                        self.named(&token.text).filter(|(_, kind)| is_call || matches!(kind, Kind::Data { .. }));
                    pending.extend(meant.map(|(other, _)| other).filter(|&other| needed.insert(other)));
                }
            }
            if *kind == Kind::Prototype && self.named(&declaration.name().text).all(|(_, kind)| kind != Kind::Function)
            {
                return Err(source.error(
                    declaration.name().span,
                    "this function has no body",
                    "paste in its definition",
                ));
            }
        }
        Ok(needed.into_iter().map(|index| &self.declarations[index]).collect())
    }

    /// The global variables whose values come from outside: all but those that keep the value they start with.
    pub fn supplied(&self, needed: &[&Declaration]) -> FxHashSet<String> {
        let writers = self.functions().filter(|(_, function)| function.passing().iter().any(|&way| way != Passing::In));
        let writers: FxHashSet<&str> = writers.map(|(_, function)| &*function.name().text).collect();
        let bodies = self.functions().map(|(_, function)| &function.tokens[function.names[0] + 1..]);
        let statements = bodies.flat_map(|body| body.split(|token| token.is(";")));
        let changed: FxHashSet<&str> = statements.flat_map(|statement| changed_names(statement, &writers)).collect();
        let mut supplied: FxHashSet<String> = self.ambient().map(|(name, _)| name.to_owned()).collect();
        for Declaration { tokens, names, .. } in needed.iter().filter(|it| it.kind == Kind::Data { is_constant: false })
        {
            let varies = |&&name: &&usize| {
                let mut rest = tokens[name..].iter().take_while(|token| !token.is(","));
                changed.contains(&*tokens[name].text) || !rest.any(|token| token.is("="))
            };
            supplied.extend(names.iter().filter(varies).map(|&name| tokens[name].text.to_string()));
        }
        supplied
    }
}

/// The names that a statement may change: those before an assignment, and any if it calls one of `writers`.
fn changed_names<'t>(statement: &'t [Token], writers: &FxHashSet<&str>) -> impl Iterator<Item = &'t str> {
    let lends = statement.iter().any(|token| writers.contains(&*token.text));
    let is_step = |token: &Token| token.is("++") || token.is("--");
    let assigns = |token: &Token| token.text.ends_with('=') && !matches!(&*token.text, "==" | "!=" | "<=" | ">=");
    let is_changed = move |&position: &usize| {
        let rest = &statement[position + 1..];
        let selects = |token: &&Token| token.is_name() || matches!(&*token.text, "." | "[" | "]");
        let after = outermost(&rest[..rest.len().min(LONGEST_ACCESS)]).map(|next| &rest[next]).find(|it| !selects(it));
        let is_target = after.map_or(rest.len() > LONGEST_ACCESS, |after| is_step(after) || assigns(after));
        lends || is_target || (position > 0 && is_step(&statement[position - 1]))
    };
    (0..statement.len())
        .filter(|&position| statement[position].is_name())
        .filter(is_changed)
        .map(|at| &*statement[at].text)
}

/// Whether a name is a type of sampler, image or texture.
pub(super) fn is_opaque(name: &str) -> bool {
    let name = name.strip_prefix(['i', 'u']).filter(|rest| !rest.starts_with("mage")).unwrap_or(name);
    let shape = ["sampler", "image", "texture"].iter().find_map(|kind| name.strip_prefix(kind));
    shape.is_some_and(|shape| ["1D", "2D", "3D", "Cube", "Buffer"].iter().any(|known| shape.starts_with(known)))
}

/// Refuses a built-in name whose value is not a function of the inputs.
fn refuse_unsupported(source: &Source, token: &Token, is_call: bool) -> Result<()> {
    let starts = |prefixes: &[&str]| is_call && prefixes.iter().any(|prefix| token.text.starts_with(prefix));
    let (feature, advice) = match &*token.text {
        name if is_opaque(name) || starts(&["texture", "texel", "image", "shadow1D", "shadow2D"]) => TEXTURES,
        _ if starts(&["dFd", "fwidth"]) => DERIVATIVES,
        _ => return Ok(()),
    };
    Err(source.error(token.span, &format!("{feature} are not supported: `{}`", token.text), advice))
}
