//! A program's inputs and outputs, and the names of their columns.

use rustc_hash::FxHashSet;

use super::{Builder, Value};
use turaco_core::graph::{Node, NodeId};
use turaco_core::program::{Distribution, Input, Output};
use turaco_core::{Program, Result, limits};

/// Tables of results have columns of these names besides the outputs.
const RESERVED_COLUMNS: [&str; 2] = ["path", "flag"];

impl Builder<'_> {
    /// Adds an input with these dimensions: none for a scalar.
    pub fn input(&mut self, name: &str, dimensions: &[usize], distribution: &Distribution) -> Result<Value> {
        self.check_extent(0, dimensions.len())?;
        if let Some((&count, inner)) = dimensions.split_first() {
            let items = (0..count).map(|index| self.input(&format!("{name}[{index}]"), inner, distribution));
            let items = items.collect::<Result<_>>()?;
            return self.vector(items);
        }
        let column = self.program.inputs.len();
        if column == limits::VECTOR_WIDTH {
            let problem = format!("a program may have at most {} input numbers", limits::VECTOR_WIDTH);
            return Err(self.error(&problem, "use fewer, or shorter vectors"));
        }
        self.program.inputs.push(Input::new(name, distribution.clone()));
        Ok(self.add_node(Node::Input(column as u32)).into())
    }

    pub fn set_distribution(&mut self, column: usize, distribution: Distribution) {
        self.program.inputs[column].distribution = distribution;
    }

    /// Ends a program that returns `result`. `variables` has an entry for each value in its last `return`.
    pub fn finish_returning(self, result: &Value, variables: &[Option<&str>]) -> Result<Program> {
        let values = if variables.len() == 1 { std::slice::from_ref(result) } else { result.items() };
        let variables = variables.iter().copied().chain(std::iter::repeat(None));
        self.finish(&variables.zip(values.iter().cloned()).collect::<Vec<_>>())
    }

    /// Ends the program. Each result comes with the name of its variable, if it has one.
    pub fn finish(mut self, results: &[(Option<&str>, Value)]) -> Result<Program> {
        let stems = self.program.inputs.iter().filter_map(|input| input.name.split('[').next());
        let mut taken: FxHashSet<String> = stems.chain(RESERVED_COLUMNS).map(str::to_owned).collect();
        let mut named = FxHashSet::default();
        for (position, (variable, value)) in results.iter().enumerate() {
            let variable = variable.filter(|variable| named.insert(*variable));
            let mut name = variable.map_or_else(|| format!("out{position}"), str::to_owned);
            while !taken.insert(name.clone()) {
                name += "_out";
            }
            self.output(name, value);
        }
        if self.program.outputs.is_empty() {
            return Err(self.error("the function has no outputs", "return at least one number"));
        }
        self.spend(0)?;
        self.refuse_unknown_conditions()?;
        Ok(Program { source: self.source.clone(), ..self.program })
    }

    fn output(&mut self, name: String, value: &Value) {
        match value {
            Value::Scalar(id) => {
                let node = self.numeric(*id);
                self.program.outputs.push(Output { name, node: Some(node), bounds: Default::default() });
            }
            Value::Vector(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.output(format!("{name}[{index}]"), item);
                }
            }
        }
    }

    /// A number as it is, and a truth value as 1 or 0, by a branch.
    pub fn numeric(&mut self, id: NodeId) -> NodeId {
        if !self.is_truth(id) {
            return id;
        }
        let (one, zero) = (self.number(1.0), self.number(0.0));
        self.choose(id, one, zero)
    }
}
