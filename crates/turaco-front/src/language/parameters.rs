//! The shapes and ranges of parameters.

use super::lower::Lowering;
use super::syntax::{Expression, Parameter, Range, RangeKind};
use crate::builder::{Value, Walker};
use turaco_core::Result;
use turaco_core::program::Distribution;

impl Lowering<'_> {
    /// Makes a parameter of the program's own function an input.
    pub fn input(&mut self, parameter: &Parameter) -> Result<Value> {
        let (dimensions, distribution) = self.aside(|this| {
            let distribution = parameter.range.as_ref().map(|range| this.distribution(range)).transpose()?;
            Ok((this.dimensions(&parameter.dimensions)?, distribution.unwrap_or(Distribution::DEFAULT)))
        })?;
        let name = self.text(parameter.name.span);
        self.builder.at(parameter.name.span).input(name, &dimensions, &distribution)
    }

    /// Checks an argument of a helper against the shape, if any, that its parameter declares.
    pub fn check_argument(&mut self, parameter: &Parameter, argument: &Value, given: &Expression) -> Result<()> {
        let mut item = argument;
        for length in self.dimensions(&parameter.dimensions)? {
            if !matches!(item, Value::Vector(items) if items.len() == length) {
                let (name, shape) = (self.text(parameter.name.span), self.builder.describe(item));
                let problem = format!("shape mismatch: `{name}` needs a vector of {length} where this has {shape}");
                return Err(self.builder.at(given.span).error(&problem, "pass the shape that the helper declares"));
            }
            item = &item.items()[0];
        }
        Ok(())
    }

    pub fn dimensions(&mut self, dimensions: &[Expression]) -> Result<Vec<usize>> {
        let lengths = dimensions.iter().map(|dimension| match self.integer(dimension, "a vector's length")? {
            length @ 1.. => Ok(length as usize),
            _ => {
                Err(self.builder.error("a vector's length must be at least 1", "for a number, leave out the brackets"))
            }
        });
        let lengths = lengths.collect::<Result<Vec<_>>>()?;
        Ok(if self.is_paper_form() && lengths == [1] { Vec::new() } else { lengths })
    }

    fn distribution(&mut self, range: &Range) -> Result<Distribution> {
        let numbers = range.arguments.iter().map(|argument| {
            let value = self.evaluate(argument)?;
            self.builder.at(argument.span).as_constant(&value, "a range")
        });
        let numbers = numbers.collect::<Result<Vec<f64>>>()?;
        let distribution = match (range.kind, &numbers[..]) {
            (RangeKind::Choice, _) => Distribution::choice(numbers),
            (RangeKind::Uniform, &[low, high]) => Distribution::uniform(low, high),
            (RangeKind::LogUniform, &[low, high]) => Distribution::log_uniform(low, high),
            (RangeKind::Normal, &[mean, deviation]) => Distribution::normal(mean, deviation),
            _ => {
                let problem = format!("this range takes two numbers, but is given {}", numbers.len());
                return Err(self.builder.at(range.span).error(&problem, "write `in [0, 1]`, or a choice in braces"));
            }
        };
        distribution.map_err(|flaw| self.builder.at(range.span).error(&flaw.problem, flaw.advice))
    }
}
