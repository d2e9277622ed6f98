//! Lines of code in any of the four languages.

use std::fmt::{Display, Write};

use super::dialect::{self, Dialect, Names};
use crate::options::Language;
use turaco_model::routine::Precision;

pub(super) const LINE: usize = 116;

pub(super) struct Printer {
    pub language: Language,
    pub dialect: &'static Dialect,
    pub precision: Precision,
    /// Starts every name that the file declares.
    pub prefix: String,
    pub text: String,
    depth: usize,
}

impl Printer {
    pub fn new(language: Language, precision: Precision, prefix: &str) -> Self {
        let dialect = [&dialect::C, &dialect::RUST, &dialect::GLSL, &dialect::WGSL][language as usize];
        Self { language, dialect, precision, prefix: prefix.to_owned(), text: String::new(), depth: 0 }
    }

    /// Fills in a template's blanks, in one pass, so that no text is ever read as a template.
    pub fn fill(&self, template: &str, blanks: &[&dyn Display]) -> String {
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (blank, rest) in pieces.map(|piece| piece.split_at(1)) {
            let number = &self.dialect.number[self.precision as usize];
            let value = blank.parse().map_or(number as &dyn Display, |index: usize| blanks[index]);
            write!(text, "{value}{rest}").expect("a string takes any text");
        }
        text
    }

    /// Indents by the blocks that are open. A line that ends with a brace opens one.
    pub fn line(&mut self, lines: &str) {
        for line in lines.lines() {
            writeln!(self.text, "{:indent$}{line}", "", indent = 4 * self.depth).expect("a string takes any text");
        }
        self.depth += usize::from(lines.ends_with('{'));
    }

    pub fn say(&mut self, template: &str, blanks: &[&dyn Display]) {
        self.line(&self.fill(template, blanks));
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// Any text stays inside the comment: what could end or continue a line, in any of the languages, is replaced.
    pub fn comment(&mut self, text: &str) {
        let harmless = |letter: char| letter.is_alphanumeric() || " .,:;_-+*=<>[](){}`'%&|/^°·#$@!~".contains(letter);
        let text: String = text.chars().map(|letter| if harmless(letter) { letter } else { '_' }).collect();
        let line = format!("{:indent$}// {text}", "", indent = 4 * self.depth);
        writeln!(self.text, "{}", line.trim_end()).expect("a string takes any text");
    }

    /// Runs `body` with a counter from 0 to below `end`.
    pub fn repeat(&mut self, counter: &str, end: usize, body: impl FnOnce(&mut Self)) {
        self.say(self.dialect.repeat, &[&counter, &end]);
        body(self);
        self.close();
    }

    /// As [`Self::repeat`], for a short loop that a C compiler would unroll before it could make vectors of it.
    pub fn repeat_in_vectors(&mut self, counter: &str, end: usize, body: impl FnOnce(&mut Self)) {
        if self.language == Language::C && end > 1 {
            self.line("TURACO_VECTOR_LOOP");
        }
        self.repeat(counter, end, body);
    }

    /// Goes on from the block of a condition to the block of its opposite.
    pub fn otherwise(&mut self) {
        self.depth -= 1;
        self.line("} else {");
    }

    pub fn when(&mut self, condition: &str, body: impl FnOnce(&mut Self)) {
        self.say(self.dialect.when, &[&condition]);
        body(self);
        self.close();
    }

    /// The shortest digits that give the same number back, so that no threshold is shortened.
    pub fn literal(&self, value: f64) -> String {
        let precision = self.precision;
        let value = precision.round(value);
        if value.is_nan() {
            return self.fill(self.dialect.nan, &[&self.prefix]);
        }
        if value.is_infinite() {
            return format!(
                "{}{}",
                if value < 0.0 { "-" } else { "" },
                self.fill(self.dialect.infinity, &[&self.prefix])
            );
        }
        let digits = if precision == Precision::F32 { format!("{:?}", value as f32) } else { format!("{value:?}") };
        self.fill(self.dialect.literal[precision as usize], &[&digits])
    }

    pub fn call(&self, names: Names, arguments: &str) -> String {
        self.fill(self.dialect.call[self.precision as usize], &[&names[self.language as usize], &arguments])
    }

    pub fn table_name(&self, name: &str) -> String {
        let name = format!("{}_{name}", self.prefix);
        if self.dialect.loops.as_ref().is_some_and(|loops| loops.capital_tables) { name.to_uppercase() } else { name }
    }

    pub fn table(&mut self, name: &str, values: &[f64], are_indices: bool) {
        let Some(loops) = &self.dialect.loops else { return };
        let number = if are_indices { "int" } else { self.dialect.number[self.precision as usize] };
        let (mut text, mut room) = (self.fill(loops.table[0], &[&self.table_name(name), &values.len(), &number]), 0);
        for literal in values.iter().map(|&value| if are_indices { value.to_string() } else { self.literal(value) }) {
            if literal.len() + 2 > room {
                text += "\n   ";
                room = LINE;
            }
            room -= literal.len() + 2;
            write!(text, " {literal},").expect("a string takes any text");
        }
        self.line(&format!("{}\n{}", text, loops.table[1]));
    }
}
