//! The files of a shader, gathered into one [`Source`] that can be read again where they are missing.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use turaco_core::program::signature::ShaderLanguage;
use turaco_core::{Error, Part, Result, Source, Span, limits};

use super::tokens::{Token, lex};
use crate::{ReadOptions, check_size, check_tokens, read_file};

/// The request that a file answers if the user has listed it.
const LISTED: &str = "";
/// What messages call the macros that the user defines.
pub(super) const DEFINITIONS: &str = "(definitions)";

pub(crate) struct Files<'a> {
    pub source: Source,
    pub language: ShaderLanguage,
    /// Where to look, after the folder of the file that asks.
    pub folders: &'a [PathBuf],
    own_path: Option<PathBuf>,
    answers: FxHashMap<(usize, String), usize>,
    tokens: FxHashMap<usize, Rc<[Token]>>,
}

impl<'a> Files<'a> {
    pub fn new(
        source: &Source,
        path: Option<&Path>,
        language: ShaderLanguage,
        options: &'a ReadOptions,
    ) -> Result<Self> {
        let mut files = Self {
            source: source.clone(),
            language,
            folders: &options.include,
            own_path: path.map(|path| path.canonicalize().unwrap_or(path.to_owned())),
            answers: source.links.iter().map(|(from, request, file)| ((*from, request.clone()), *file)).collect(),
            tokens: FxHashMap::default(),
        };
        if let Some(missing) = options.include.iter().find(|folder| !folder.is_dir()) {
            return Err(Error::options(format!(
                "{} is not a folder, so nothing can be included from it",
                missing.display()
            )));
        }
        let mut listed = Vec::new();
        if !options.define.is_empty() {
            let lines = options.define.iter().map(|definition| definition_line(definition));
            listed.push(files.add(Source::new(DEFINITIONS, lines.collect::<Result<String>>()?), None)?);
        }
        for path in &options.with {
            listed.push(files.open(path)?);
        }
        listed.into_iter().for_each(|file| files.record(0, LISTED, file));
        Ok(files)
    }

    /// The definitions, the files that the user has listed, and last the program's own.
    pub fn listed(&self) -> Vec<usize> {
        let listed = self.source.links.iter().filter(|(_, request, file)| request == LISTED && *file > 0);
        listed.map(|(.., file)| *file).chain([0]).collect()
    }

    pub fn path(&self, file: usize) -> Option<&Path> {
        file.checked_sub(1).map_or(&self.own_path, |part| &self.source.parts[part].path).as_deref()
    }

    /// The file that `from` means by `request`. `search` looks on the disk, unless the answer is known.
    pub fn find(
        &mut self,
        from: usize,
        request: &str,
        search: impl FnOnce(&Self) -> Option<PathBuf>,
    ) -> Result<Option<usize>> {
        if let Some(&file) = self.answers.get(&(from, request.to_owned())) {
            return Ok(Some(file));
        }
        let file = search(self).map(|path| self.open(&path)).transpose()?;
        file.inspect(|&file| self.record(from, request, file));
        Ok(file)
    }

    /// A file by its path from the one that asks, or from a folder. As in C, `<name>` tries the folders first.
    pub fn include(&mut self, from: usize, name: &str, is_quoted: bool) -> Result<Option<usize>> {
        self.find(from, &if is_quoted { format!("\"{name}\"") } else { format!("<{name}>") }, |files| {
            let mut folders: Vec<&Path> = files.folders.iter().map(PathBuf::as_path).collect();
            if let Some(own) = files.path(from).and_then(Path::parent) {
                folders.insert(if is_quoted { 0 } else { folders.len() }, own);
            }
            // three.js leaves out the extensions.
            let names = ["", ".glsl", ".glsl.js", ".js"].map(|extension| format!("{name}{extension}"));
            folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))).find(|path| path.is_file())
        })
    }

    pub fn tokens(&mut self, file: usize) -> Result<Rc<[Token]>> {
        if !self.tokens.contains_key(&file) {
            let (name, mut range) = self.source.file(file);
            if name.ends_with(".js") || name.ends_with(".ts") {
                range = self.template(range)?;
            }
            self.tokens.insert(file, lex(&self.source, range, self.language)?.into());
        }
        Ok(self.tokens[&file].clone())
    }

    /// The shader in a JavaScript module, which is its one template string.
    fn template(&self, file: std::ops::Range<usize>) -> Result<std::ops::Range<usize>> {
        let text = &self.source.text[file.clone()];
        let marks: Vec<usize> = text.match_indices('`').map(|(at, _)| file.start + at).collect();
        let (at, problem) = match (&marks[..], text.find("${")) {
            (&[start, end], None) => return Ok(start + 1..end),
            (_, Some(at)) => (file.start + at, "only JavaScript can tell the text that goes here"),
            _ => (*marks.get(2).unwrap_or(&file.start), "a JavaScript file must hold exactly one string in backticks"),
        };
        Err(self.source.error(Span::from(at..at + 1), problem, "save the shader's text in a file of its own"))
    }

    fn open(&mut self, path: &Path) -> Result<usize> {
        let whole = path.canonicalize().unwrap_or(path.to_owned());
        match (0..=self.source.parts.len()).find(|&file| self.path(file) == Some(&whole)) {
            Some(file) => Ok(file),
            None => self.add(read_file(path)?, Some(whole)),
        }
    }

    fn add(&mut self, file: Source, path: Option<PathBuf>) -> Result<usize> {
        check_tokens(&file, limits::SOURCE_TOKENS)?;
        let source = &mut self.source;
        source.text += "\n";
        source.parts.push(Part { name: file.name, start: source.text.len() as u32, path });
        source.text += &file.text;
        check_size(&format!("{} with the files that it needs", source.name), source.text.len())?;
        Ok(source.parts.len())
    }

    fn record(&mut self, from: usize, request: &str, file: usize) {
        self.source.links.push((from, request.to_owned(), file));
        self.answers.insert((from, request.to_owned()), file);
    }
}

/// `NAME` or `NAME=VALUE` as a directive.
fn definition_line(definition: &str) -> Result<String> {
    let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
    let stem = name.split('(').next().unwrap_or_default();
    let is_name = stem.starts_with(|first: char| !first.is_ascii_digit())
        && stem.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if !is_name || definition.contains(['\n', '\r']) || definition.ends_with('\\') {
        return Err(Error::invalid("define", "NAME or NAME=VALUE, on one line", format!("`{definition}`")));
    }
    Ok(format!("#define {name} {value}\n"))
}
