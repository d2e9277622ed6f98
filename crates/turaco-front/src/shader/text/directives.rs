//! The lines that start with `#`: those of GLSL, and those that Bevy and LYGIA add to WGSL.

use rustc_hash::FxHashSet;
use turaco_core::program::signature::ShaderLanguage;
use turaco_core::{Error, Result, Span, limits, message, option};

use super::condition::holds;
use super::files::Files;
use super::hidden::Hidden;
use super::macros::Macros;
use super::tokens::{Token, closer};

/// The versions of GLSL for embedded systems.
const EMBEDDED: [u32; 4] = [100, 300, 310, 320];
/// The version of a GLSL file that names none.
const DEFAULT_VERSION: u32 = 450;

pub(crate) struct Preprocessor<'a> {
    pub files: Files<'a>,
    pub macros: Macros,
    pub hidden: Hidden,
    /// Files that are being read, or that have `#pragma once`. To include one adds nothing.
    closed: FxHashSet<usize>,
    depth: usize,
    /// Tokens whose macros are expanded, and those after them.
    done: Vec<Token>,
    waiting: Vec<Token>,
}

/// An `#if` whose `#endif` is still to come.
struct Group {
    /// The last of its lines that had a condition.
    test: Span,
    is_active: bool,
    /// Whether no later side can be active.
    is_settled: bool,
}

impl<'a> Preprocessor<'a> {
    pub fn new(files: Files<'a>) -> Result<Self> {
        let (macros, hidden, closed) = Default::default();
        let mut this = Self { files, macros, hidden, closed, depth: 0, done: Vec::new(), waiting: Vec::new() };
        if this.is_glsl() {
            this.predefine()?;
        }
        Ok(this)
    }

    fn is_glsl(&self) -> bool {
        self.files.language == ShaderLanguage::Glsl
    }

    /// The macros of the specification. The `#version` of any listed file holds for all of them.
    fn predefine(&mut self) -> Result<()> {
        let (mut version, mut is_compatible) = (DEFAULT_VERSION, false);
        for file in self.files.listed() {
            if let [mark, name, number, rest @ ..] = &self.files.tokens(file)?[..]
                && mark.is("#")
                && name.is("version")
            {
                version = number.integer().unwrap_or(version);
                is_compatible = rest.first().is_some_and(|profile| profile.is("compatibility"));
            }
        }
        let is_embedded = EMBEDDED.contains(&version);
        let flags = [
            ("GL_ES", is_embedded),
            ("GL_es_profile", is_embedded && version > 100),
            ("GL_FRAGMENT_PRECISION_HIGH", is_embedded || version >= 130),
            ("GL_core_profile", !is_embedded && version >= 150),
            ("GL_compatibility_profile", is_compatible),
        ];
        flags.into_iter().filter(|(_, is_set)| *is_set).for_each(|(name, _)| self.macros.predefine(name, 1));
        self.macros.predefine("__VERSION__", version);
        self.macros.predefine("__FILE__", 0);
        Ok(())
    }

    /// The tokens of some files, one after another. Their macros stay defined.
    pub fn read(&mut self, files: &[usize]) -> Result<Vec<Token>> {
        self.closed.clear();
        files.iter().try_for_each(|&file| self.file(file))?;
        self.flush()?;
        Ok(std::mem::take(&mut self.done))
    }

    /// The truth of an integer expression, or of Bevy's `true` and `false`.
    pub fn holds(&mut self, line: &[Token], span: Span) -> Result<bool> {
        let (mut tokens, mut rest) = (Vec::new(), line);
        while let [first, others @ ..] = rest {
            let (name, others) = match others {
                [opener, name, closer, others @ ..] if first.is("defined") && opener.is("(") && closer.is(")") => {
                    (Some(name), others)
                }
                [name, others @ ..] if first.is("defined") => (Some(name), others),
                _ => (None, others),
            };
            let truth = |name: &Token| Token::new(if self.macros.body(&name.text).is_some() { "1" } else { "0" }, span);
            tokens.push(name.map_or_else(|| first.clone(), truth));
            rest = others;
        }
        let source = &self.files.source;
        holds(&self.macros.expand(source, tokens)?).ok_or_else(|| {
            source.error(span, "this condition has no value", "write it with whole numbers and `defined`")
        })
    }

    /// WGSL has no macros but `#{NAME}`, which is replaced once it is known to be needed.
    fn flush(&mut self) -> Result<()> {
        let waiting = std::mem::take(&mut self.waiting);
        self.done.extend(if self.is_glsl() { self.macros.expand(&self.files.source, waiting)? } else { waiting });
        let span = self.done.last().map(|last| last.span).unwrap_or_default();
        self.macros.spend(&self.files.source, span, 0, self.done.len())
    }

    fn file(&mut self, file: usize) -> Result<()> {
        if !self.closed.insert(file) {
            return Ok(());
        }
        let (tokens, mut groups, mut is_once) = (self.files.tokens(file)?, Vec::<Group>::new(), false);
        let mut rest = &tokens[..];
        while let [first, ..] = rest {
            let line_end =
                |from: usize| rest[from..].iter().position(|next| next.starts_line).map_or(rest.len(), |at| from + at);
            let mut end = line_end(1);
            // The braces of Bevy's `#import` may hold several lines.
            if first.is("#")
                && end > 1
                && rest[1].is("import")
                && let Some(opener) = rest[..end].iter().position(|it| it.is("{"))
            {
                end = closer(rest, opener).map_or(end, |closer| line_end(closer + 1));
            }
            let line = rest.split_off(..end).unwrap_or_default();
            self.macros.spend(&self.files.source, first.span, end, self.done.len() + self.waiting.len())?;
            let span = first.span.to(line[end - 1].span);
            let directive = match line {
                [mark, name, words @ ..] if mark.is("#") && !name.is("{") => Some((&*name.text, words)),
                _ => None,
            };
            if let Some((name, words)) = directive
                && self.branch(&mut groups, name, words, span)?
            {
                continue;
            }
            match (groups.last().filter(|group| !group.is_active), directive) {
                (Some(group), _) => self.hidden.note(line, group.test),
                (None, Some(("pragma", words))) => is_once |= words.first().is_some_and(|word| word.is("once")),
                (None, Some((name, words))) => self.directive(file, name, words, span)?,
                (None, None) => self.waiting.extend_from_slice(if first.is("#") && end == 1 { &[] } else { line }),
            }
        }
        if !is_once {
            self.closed.remove(&file);
        }
        groups.last().map_or(Ok(()), |open| {
            Err(self.files.source.error(open.test, "this `#if` is never closed", "add `#endif`"))
        })
    }

    /// Obeys a directive that opens, continues or closes a group, and says whether it was one.
    fn branch(&mut self, groups: &mut Vec<Group>, name: &str, words: &[Token], span: Span) -> Result<bool> {
        let (test, words) = match (name, words) {
            ("if" | "ifdef" | "ifndef", _) => {
                let outer = groups.last().filter(|group| !group.is_active);
                groups.push(Group {
                    test: outer.map_or(span, |outer| outer.test),
                    is_active: false,
                    is_settled: outer.is_some(),
                });
                (name, words)
            }
            ("else", [test, words @ ..]) if !self.is_glsl() => (&*test.text, words),
            ("elif", _) => ("if", words),
            ("else" | "endif", _) => (name, words),
            _ => return Ok(false),
        };
        let Some(group) = groups.last_mut() else {
            return Err(self.files.source.error(span, &format!("this `#{name}` has no `#if`"), "remove it"));
        };
        group.is_active = match (test, words) {
            ("endif", _) => return Ok(groups.pop().is_some()),
            _ if group.is_settled => false,
            ("else", _) => true,
            _ => {
                group.test = span;
                match (test, words) {
                    ("if", _) => self.holds(words, span)?,
                    ("ifdef" | "ifndef", [name, ..]) => self.macros.body(&name.text).is_some() == (test == "ifdef"),
                    _ => return Err(self.files.source.error(span, "this tests nothing", "name a macro")),
                }
            }
        };
        group.is_settled |= group.is_active;
        Ok(true)
    }

    fn directive(&mut self, file: usize, name: &str, words: &[Token], span: Span) -> Result<()> {
        self.flush()?;
        let source = &self.files.source;
        match (name, words) {
            ("define", [name]) if !self.is_glsl() => self.macros.predefine(&name.text, 1),
            ("define", [name, rest @ ..]) if name.is_name() => self.macros.define(source, name, rest)?,
            ("undef", [name, ..]) => self.macros.undefine(&name.text),
            ("extension", [name, _, behaviour]) if !behaviour.is("disable") && !name.is("all") => {
                self.macros.predefine(&name.text, 1)
            }
            ("version" | "extension" | "line", _) => {}
            ("include", _) => return self.include(file, words, span),
            // These become statements of WESL, which has the same grammar for them.
            ("import" | "define_import_path", _) if !self.is_glsl() => {
                let keyword = Token::new(if name == "import" { "import" } else { "#define_import_path" }, span);
                self.waiting.extend([&[keyword], words, &[Token::new(";", span)]].concat());
            }
            ("error", _) => {
                return Err(source.error(span, "the shader stops itself here", "define the macro that it needs"));
            }
            _ => return Err(source.error(span, "this directive is not supported", "remove it")),
        }
        Ok(())
    }

    fn include(&mut self, from: usize, words: &[Token], span: Span) -> Result<()> {
        let (name, is_quoted) = match words {
            [name, ..] if let Some(name) = name.quoted() => (name.to_owned(), true),
            [opener, inner @ .., closer] if opener.is("<") && closer.is(">") => {
                (inner.iter().map(|it| &*it.text).collect(), false)
            }
            _ => return Err(self.files.source.error(span, "this names no file", "write \"name\" or <name>")),
        };
        let Some(file) = self.files.include(from, &name, is_quoted)? else {
            let shown = self.files.source.annotate(span, &format!("the included file `{name}` was not found"), "");
            return Err(Error::options(message![shown, "\nname the folder that holds it with ", option("include")]));
        };
        if self.depth == limits::NESTING {
            return Err(crate::too_deep(&self.files.source, span));
        }
        self.depth += 1;
        self.file(file)?;
        self.depth -= 1;
        Ok(())
    }
}
