//! A WGSL module as its declarations and its imports.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use turaco_core::{Result, Source, limits};

use super::conditions::STAGES;
use crate::shader::text::{Token, closer, outermost};

/// Such as `bevy_pbr::lighting::D_GGX`.
pub(super) type Path = Vec<Rc<str>>;

pub(super) struct Item {
    /// From its keyword on.
    pub tokens: Vec<Token>,
    /// The position of its name.
    pub name: usize,
    pub is_entry: bool,
}

#[derive(Default)]
pub(super) struct Module {
    pub items: Vec<Item>,
    pub by_name: FxHashMap<Rc<str>, Vec<usize>>,
    /// Each imported name with its whole path.
    pub imports: FxHashMap<Rc<str>, Path>,
}

impl Module {
    pub fn new(source: &Source, mut rest: &[Token]) -> Result<Self> {
        let (mut module, mut is_entry) = (Self::default(), false);
        while let [keyword, others @ ..] = rest {
            if STAGES.contains(&&*keyword.text) || matches!(&*keyword.text, ";" | "virtual" | "public") {
                (is_entry, rest) = (STAGES.contains(&&*keyword.text), others);
                continue;
            }
            let is_block = keyword.is("fn") || keyword.is("struct");
            let end = outermost(rest).find(|&at| rest[at].is(if is_block { "}" } else { ";" }));
            let end = end.ok_or_else(|| {
                source.error(keyword.span, "this declaration never ends", "check its brackets and its `;`")
            })?;
            let tokens = rest.split_off(..=end).unwrap_or_default();
            match &*keyword.text {
                "import" => module.import(source, &tokens[1..end], &[], 0)?,
                "#define_import_path" | "enable" | "requires" | "diagnostic" | "const_assert" => {}
                "override" if tokens[1].is("fn") => {
                    return Err(source.error(
                        keyword.span,
                        "a function cannot take the place of another",
                        "edit that one",
                    ));
                }
                "fn" | "struct" | "const" | "override" | "alias" | "var" if end > 1 => {
                    module.add(Item { tokens: tokens.to_vec(), name: name_position(tokens, 0), is_entry });
                }
                other => {
                    return Err(source.error(
                        keyword.span,
                        &format!("expected a declaration, but found `{other}`"),
                        "",
                    ));
                }
            }
            is_entry = false;
        }
        Ok(module)
    }

    /// A file with no guard may be included twice.
    fn add(&mut self, item: Item) {
        let namesakes = self.by_name.entry(item.name().text.clone()).or_default();
        let is_same = |other: &Item| other.tokens.iter().map(|it| &it.text).eq(item.tokens.iter().map(|it| &it.text));
        if namesakes.len() < 2 && !namesakes.iter().any(|&other| is_same(&self.items[other])) {
            namesakes.push(self.items.len());
            self.items.push(item);
        }
    }

    /// Reads trees such as `a::{b, c::d as e}`, which all start with `prefix`.
    fn import(&mut self, source: &Source, mut rest: &[Token], prefix: &[Rc<str>], depth: usize) -> Result<()> {
        while !rest.is_empty() {
            let end = outermost(rest).find(|&at| rest[at].is(",")).map_or(rest.len(), |comma| comma + 1);
            let tree = rest.split_off(..end).unwrap_or_default();
            let (own, length) = path_at(tree, 0);
            let path = [prefix, &own].concat();
            let alias = match &tree[length..end - usize::from(tree[end - 1].is(","))] {
                [] if length > 0 => &tree[length - 1],
                [keyword, alias] if keyword.is("as") => alias,
                [separator, opener, inner @ .., _]
                    if separator.is("::") && opener.is("{") && depth < limits::VECTOR_NESTING =>
                {
                    self.import(source, inner, &path, depth + 1)?;
                    continue;
                }
                [opener, inner @ .., _] if opener.is("{") && length == 0 && depth == 0 => {
                    self.import(source, inner, &[], 1)?;
                    continue;
                }
                _ => {
                    return Err(source.error(
                        tree[0].span,
                        "this import cannot be read",
                        "write `module::{item, other as name}`",
                    ));
                }
            };
            self.imports.insert(alias.text.clone(), path);
        }
        Ok(())
    }
}

/// The position of the name that the keyword at `keyword` declares.
fn name_position(tokens: &[Token], keyword: usize) -> usize {
    let template = tokens[keyword + 1..].iter().take_while(|token| !token.is(">") && !token.is(";")).count() + 1;
    (keyword + 1 + if tokens.get(keyword + 1).is_some_and(|next| next.is("<")) { template } else { 0 })
        .min(tokens.len() - 1)
}

/// The names joined by `::` from `start` on, and the position after them. Bevy lets the first be a file in quotes.
fn path_at(tokens: &[Token], start: usize) -> (Path, usize) {
    let (mut path, mut end) = (Vec::new(), start);
    for at in (start..tokens.len()).step_by(2) {
        if !(tokens[at].is_name() || tokens[at].quoted().is_some()) || (at > start && !tokens[at - 1].is("::")) {
            break;
        }
        path.push(tokens[at].text.clone());
        end = at + 1;
    }
    (path, end)
}

impl Item {
    pub fn name(&self) -> &Token {
        &self.tokens[self.name]
    }

    pub fn is_function(&self) -> bool {
        self.tokens[0].is("fn")
    }

    /// The paths that it uses, each with its tokens. Members, parameters and local variables are left out.
    pub fn references(&self) -> Vec<(Path, Range<usize>)> {
        let tokens = &self.tokens[..];
        let body =
            outermost(tokens).find(|&at| tokens[at].is("{")).filter(|_| self.is_function()).unwrap_or(tokens.len());
        // Where each local name can be seen, and where each open scope ends.
        let (mut locals, mut ends) = (FxHashMap::<&str, Vec<Range<usize>>>::default(), Vec::new());
        let (mut references, mut at) = (Vec::new(), self.name + 1);
        while let Some(token) = tokens.get(at) {
            ends.truncate(ends.partition_point(|&end| end > at));
            let (path, end) = path_at(tokens, at);
            match &*token.text {
                "{" => ends.extend(closer(tokens, at)),
                "for" => ends.extend(closer(tokens, at + 1).and_then(|header| closer(tokens, header + 1))),
                "let" | "var" | "const" => {
                    at = name_position(tokens, at);
                    let start = at + tokens[at..].iter().take_while(|token| !token.is(";")).count();
                    locals.entry(&tokens[at].text).or_default().push(start..ends.last().copied().unwrap_or(0));
                }
                _ if path.is_empty() || tokens[at - 1].is(".") || tokens[at - 1].is("#") => {}
                _ if tokens[at - 1].is("{") && tokens[at - 2].is("#") => {}
                name if at < body && tokens.get(at + 1).is_some_and(|next| next.is(":")) => {
                    locals.entry(name).or_default().push(body..tokens.len());
                }
                name => {
                    let scopes = locals.entry(name).or_default();
                    scopes.retain(|scope| scope.end > at);
                    if path.len() > 1 || !scopes.iter().any(|scope| scope.contains(&at)) {
                        references.push((path, at..end));
                    }
                    at = end - 1;
                }
            }
            at += 1;
        }
        references
    }
}
