//! GLSL as people have it, rewritten as the Vulkan dialect that naga reads.
//!
//! Only the declarations that the function needs are passed on, so the rest of the file may use anything.

mod declarations;
mod tokens;

use std::collections::BTreeSet;

use declarations::{Declaration, Kind, outermost};
use naga::front::glsl::{Frontend, Options};
use rustc_hash::{FxHashMap, FxHashSet};
use tokens::Token;

use super::{Places, Shader, ports};
use crate::front::names;
use crate::program::signature::{Passing, ShaderLanguage};
use crate::{Program, Result, Source, Span};

/// Variables that a file may read without declaring them: the language's own, and Shadertoy's.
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
/// Names that naga reserves or misreads, and that get [`RENAMED`] on their end.
const CLASHING: [&str; 10] = [
    "main",
    "sample",
    "buffer",
    "shared",
    "modf",
    "gl_FragCoord",
    "gl_FrontFacing",
    "gl_PointCoord",
    "gl_FragColor",
    "gl_Position",
];
/// No user's name ends like this: GLSL reserves double underscores.
pub(super) const RENAMED: &str = "__";

pub(in crate::front) fn read(source: &Source, function: Option<&str>) -> Result<Program> {
    crate::front::check_depth(source, b"")?;
    let tokens = tokens::preprocess(source)?;
    let file = File::new(declarations::split(source, &tokens)?);
    let entry = file.choose(source, function)?;
    let needed = file.needed(source, entry)?;
    let (text, starts, entry_start) = file.rewrite(&needed, entry);
    let places = Places(Some(starts));
    let module = Frontend::default().parse(&Options::from(naga::ShaderStage::Fragment), &text).map_err(|errors| {
        let first = errors.errors.first();
        let problem = first.map(|error| error.kind.to_string().replace(RENAMED, "")).unwrap_or_default();
        source.error(first.and_then(|error| places.find(error.meta)).unwrap_or_default(), &problem, "")
    })?;

    let (declaration, name) = (&file.declarations[entry], file.name(entry));
    // A function's span is its first declaration's, which may be a prototype's.
    let starts_at = |handle: &naga::Handle<_>| module.functions.get_span(*handle).to_range().map(|range| range.start);
    let handle =
        module.functions.iter().map(|(handle, _)| handle).find(|handle| {
            starts_at(handle).is_some_and(|start| entry_start.iter().any(|range| range.contains(&start)))
        });
    let handle = handle.ok_or_else(|| source.error(name.span, "this function could not be read", ""))?;
    let shader = Shader {
        source,
        language: ShaderLanguage::Glsl,
        module: &module,
        places,
        function: &module.functions[handle],
        span: name.span,
        passing: declaration.passing(),
        supplied: file.supplied(&needed),
        initialiser: module.entry_points.first().map(|entry| &entry.function),
    };
    ports::import(&shader)
}

struct File<'a> {
    declarations: Vec<Declaration<'a>>,
    by_name: FxHashMap<String, Vec<usize>>,
}

impl<'a> File<'a> {
    fn new(declarations: Vec<Declaration<'a>>) -> Self {
        let mut by_name = FxHashMap::<String, Vec<usize>>::default();
        for (index, declaration) in declarations.iter().enumerate() {
            declaration.names().for_each(|name| by_name.entry(name.text.to_string()).or_default().push(index));
        }
        Self { declarations, by_name }
    }

    fn name(&self, function: usize) -> &Token<'a> {
        &self.declarations[function].tokens[self.declarations[function].names[0]]
    }

    fn definitions(&self, name: &str) -> impl Iterator<Item = usize> {
        self.by_name
            .get(name)
            .into_iter()
            .flatten()
            .copied()
            .filter(|&index| self.declarations[index].kind == Kind::Function)
    }

    /// An overloaded function goes by its name and its parameters' types.
    fn choose(&self, source: &Source, wanted: Option<&str>) -> Result<usize> {
        let wanted = wanted.map(|wanted| wanted.replace(' ', ""));
        let functions = (0..self.declarations.len()).filter(|&index| self.declarations[index].kind == Kind::Function);
        let labels = functions.map(|index| {
            let (name, label) = (&self.name(index).text, self.declarations[index].label());
            let is_plain = self.definitions(name).nth(1).is_none() && wanted.as_ref() != Some(&label);
            (if is_plain { name.to_string() } else { label }, index)
        });
        let labels: Vec<_> = labels.collect();
        let is_offered = |label: &str| label != "main" || labels.len() == 1 || wanted.is_some();
        let offered =
            labels.iter().map(|(label, index)| (label.as_str(), *index)).filter(|(label, _)| is_offered(label));
        names::choose_function(source, offered.collect(), wanted.as_deref())
    }

    /// The declarations that `entry` depends on, in order.
    fn needed(&self, source: &Source, entry: usize) -> Result<BTreeSet<usize>> {
        let (mut needed, mut pending, mut seen) = (BTreeSet::from([entry]), vec![entry], FxHashSet::default());
        while let Some(index) = pending.pop() {
            let Declaration { tokens, kind, names } = &self.declarations[index];
            for (position, token) in tokens.iter().enumerate().filter(|(_, token)| token.is_name()) {
                let is_call = tokens.get(position + 1).is_some_and(|next| next.is("("));
                // A function's own name leads to its prototype, and not to its other overloads.
                let is_own = *kind == Kind::Function && position == names[0];
                let declared = self.by_name.get(&*token.text).map_or(&[][..], Vec::as_slice);
                if declared.is_empty() && *kind == Kind::Function {
                    refuse_unsupported(source, token, is_call)?;
                }
                if (position > 0 && tokens[position - 1].is(".")) || (!is_own && !seen.insert((&token.text, is_call))) {
                    continue;
                }
                let wanted = declared.iter().copied().filter(|&other| match self.declarations[other].kind {
                    Kind::Function => is_call && !is_own && *kind != Kind::Prototype,
                    Kind::Prototype => is_call,
                    Kind::Data { .. } => true,
                });
                pending.extend(wanted.filter(|&other| needed.insert(other)));
                if *kind == Kind::Prototype && position == names[0] {
                    seen.remove(&(&token.text, is_call));
                }
            }
            if *kind == Kind::Prototype && self.definitions(&self.name(index).text).next().is_none() {
                return Err(source.error(
                    self.name(index).span,
                    "this function has no body",
                    "paste in its definition",
                ));
            }
        }
        Ok(needed)
    }

    /// The global variables whose values come from outside: all but those that keep the value they start with.
    fn supplied(&self, needed: &BTreeSet<usize>) -> FxHashSet<String> {
        let functions = || self.declarations.iter().filter(|declaration| declaration.kind == Kind::Function);
        let writers: FxHashSet<&str> = functions()
            .filter(|function| function.passing().iter().any(|&passing| passing != Passing::In))
            .flat_map(|function| function.names().map(|name| &*name.text))
            .collect();
        let statements =
            functions().flat_map(|function| function.tokens[function.names[0] + 1..].split(|token| token.is(";")));
        let changed: FxHashSet<&str> = statements.flat_map(|statement| changed_names(statement, &writers)).collect();
        let ambient = AMBIENT.iter().map(|(name, _)| *name).filter(|name| !self.by_name.contains_key(*name));
        let mut supplied: FxHashSet<String> = ambient.map(str::to_owned).collect();
        for Declaration { kind, tokens, names } in needed.iter().map(|&index| &self.declarations[index]) {
            let Kind::Data { is_supplied, is_constant: false } = kind else { continue };
            let varies = |&&name: &&usize| {
                let mut rest = tokens[name..].iter().take_while(|token| !token.is(","));
                *is_supplied || changed.contains(&*tokens[name].text) || !rest.any(|token| token.is("="))
            };
            supplied.extend(names.iter().filter(varies).map(|&name| tokens[name].text.to_string()));
        }
        supplied
    }

    /// The text for naga; where each token starts in it, with its place in the user's file; and the stretches that
    /// declare `entry`.
    fn rewrite(
        &self,
        needed: &BTreeSet<usize>,
        entry: usize,
    ) -> (String, Vec<(u32, Span)>, Vec<std::ops::Range<usize>>) {
        let (mut text, mut starts, mut stretches) = (self.prelude(), Vec::new(), Vec::new());
        let label = self.declarations[entry].label();
        for declaration in needed.iter().map(|&index| &self.declarations[index]) {
            let (start, is_data) = (text.len(), matches!(declaration.kind, Kind::Data { .. }));
            for token in &declaration.tokens {
                starts.push((text.len() as u32, token.span));
                // A struct may hold a sampler that the function never touches.
                text += if is_data && is_opaque(&token.text) { "int" } else { &token.text };
                text += if CLASHING.contains(&&*token.text) { RENAMED } else { "" };
                text.push(' ');
            }
            if !is_data && declaration.label() == label {
                stretches.push(start..text.len());
            }
        }
        (text + "void main() {}", starts, stretches)
    }

    /// The ambient variables, and the built-in functions that naga lacks.
    fn prelude(&self) -> String {
        let ambient = AMBIENT.iter().filter(|(name, _)| !self.by_name.contains_key(*name));
        let rename = |name: &str| if CLASHING.contains(&name) { RENAMED } else { "" };
        let mut text = "#version 450\n".to_owned();
        text.extend(ambient.map(|(name, ty)| format!("{ty} {name}{};\n", rename(name))));
        if !self.by_name.contains_key("modf") {
            text.extend(["float", "vec2", "vec3", "vec4"].map(|ty| {
                format!("{ty} modf{RENAMED}({ty} x, out {ty} whole) {{ whole = trunc(x); return x - whole; }}\n")
            }));
        }
        if !self.by_name.contains_key("matrixCompMult") {
            text.extend((2..=4).map(|size| {
                let body = format!("for (int i = 0; i < {size}; i++) {{ a[i] *= b[i]; }} return a;");
                format!("mat{size} matrixCompMult(mat{size} a, mat{size} b) {{ {body} }}\n")
            }));
        }
        text
    }
}

/// The names that a statement may change: those before an assignment, and any if it calls one of `writers`.
fn changed_names<'t>(statement: &'t [Token], writers: &FxHashSet<&str>) -> impl Iterator<Item = &'t str> {
    let lends = statement.iter().any(|token| writers.contains(&*token.text));
    let is_change = |token: &Token| {
        matches!(&*token.text, "++" | "--")
            || (token.text.ends_with('=') && !matches!(&*token.text, "==" | "!=" | "<=" | ">="))
    };
    let is_changed = move |&position: &usize| {
        let rest = &statement[position + 1..];
        let mut after = outermost(rest).map(|next| &rest[next]);
        let selects = |token: &&Token| token.is_name() || matches!(&*token.text, "." | "[" | "]");
        let is_stepped = position > 0 && matches!(&*statement[position - 1].text, "++" | "--");
        statement[position].is_name()
            && (lends || is_stepped || after.find(|token| !selects(token)).is_some_and(is_change))
    };
    (0..statement.len()).filter(is_changed).map(|position| &*statement[position].text)
}

fn is_opaque(name: &str) -> bool {
    let name = name.strip_prefix(['i', 'u']).filter(|rest| !rest.starts_with("mage")).unwrap_or(name);
    let shape = ["sampler", "image", "texture"].iter().find_map(|kind| name.strip_prefix(kind));
    name == "sampler"
        || shape.is_some_and(|shape| ["1D", "2D", "3D", "Cube", "Buffer"].iter().any(|it| shape.starts_with(it)))
}

/// Refuses a built-in name whose value is not a function of the inputs.
fn refuse_unsupported(source: &Source, token: &Token, is_call: bool) -> Result<()> {
    let starts = |prefixes: &[&str]| is_call && prefixes.iter().any(|prefix| token.text.starts_with(prefix));
    let feature = match &*token.text {
        name if is_opaque(name) || starts(&["texture", "texel", "image", "shadow1D", "shadow2D"]) => super::TEXTURES,
        _ if starts(&["dFd", "fwidth"]) => super::DERIVATIVES,
        _ => return Ok(()),
    };
    Err(source.error(token.span, &format!("{} are not supported: `{}`", feature.0, token.text), feature.1))
}
