//! Graphs as Turaco source, in size linear in the graph.

mod layout;
mod phrase;
mod ports;

use layout::{Branch, Layout, Place};
use phrase::{Leaves, Phrase};
use ports::Names;
use rustc_hash::{FxHashMap, FxHashSet};

use turaco_core::graph::{Binary, Graph, Logic, Node, NodeId};
use turaco_core::program::{Distribution, Path, Site};
use turaco_core::{Error, Program, Result};

/// A longer expression gets a variable, even if it is used once.
const LONGEST_PHRASE: usize = 60;
const LONGEST_LINE: usize = 120;
const DEEPEST_INDENT: usize = 16;

/// The program as Turaco source, which gives the same values when it is read again. It gives the same paths too,
/// unless a `return` or `break` leaves a branch that the other side of an outer branch does not leave.
pub fn print_program(program: &Program) -> String {
    let (mut pending, mut assumptions) = (Vec::from_iter(program.constraint), Vec::new());
    let mut seen = FxHashSet::default();
    while let Some(id) = pending.pop() {
        match program.graph.node(id) {
            _ if !seen.insert(id) => {}
            Node::Logic(Logic::And, a, b) => pending.extend([b, a]),
            _ => assumptions.push((id, true)),
        }
    }
    let source = print(program, &program.graph, &program.sites, &assumptions, &program.output_nodes());
    let has_ranges = program.inputs.iter().all(|input| input.distribution != Distribution::Unknown);
    let warning = "// The original leaves some ranges open. Here an input without one is uniform on [-1, 1].\n";
    if has_ranges { source } else { format!("{warning}{source}") }
}

/// One path as a program without branches: an `assume` for each condition that it meets, and then its trace.
pub fn print_path(program: &Program, path: &Path) -> Result<String> {
    let refuse = |reason: &str| Error::options(format!("`{path}` is not a path of this program: it {reason}"));
    let decisions = program.decide(path).ok_or_else(|| refuse("has more letters than it meets branches"))?;
    if decisions.next.is_some() {
        return Err(refuse("ends before the last branch"));
    }
    let (mut graph, mut seen) = (Graph::default(), FxHashSet::default());
    let mut trace = program.trace(&decisions, &mut graph);
    trace.conditions.retain(|&(id, holds)| graph.constant(id) != Some(f64::from(holds)) && seen.insert((id, holds)));
    Ok(print(program, &graph, &[], &trace.conditions, &trace.outputs))
}

/// One node of `graph`, over the program's inputs, on one short line. What lies too deep is cut to `…`.
pub fn print_expression(program: &Program, graph: &Graph, node: NodeId) -> String {
    fn phrase(leaves: &Leaves, graph: &Graph, id: NodeId, depth: usize) -> Phrase {
        let node = graph.folded(id);
        if depth == 0 && node.operands().next().is_some() {
            return Phrase::atom("…");
        }
        Phrase::of(node, leaves, |operand| phrase(leaves, graph, operand, depth - 1))
    }
    let leaves = Leaves { columns: program.input_names(), tables: FxHashMap::default() };
    let texts = (1..=7).rev().map(|depth| phrase(&leaves, graph, node, depth).text);
    texts.reduce(|deeper, text| if deeper.len() <= LONGEST_LINE { deeper } else { text }).unwrap_or_default()
}

fn print(program: &Program, graph: &Graph, sites: &[Site], assumed: &[(NodeId, bool)], outputs: &[NodeId]) -> String {
    let mut names = Names::new();
    let (declarations, columns) = ports::parameters(&program.inputs, &mut names);
    let scalars = program.outputs.iter().map(|output| ports::split(&output.name)).zip(outputs.iter().copied());
    let scalars: Vec<_> = scalars.collect();
    let results = scalars.chunk_by(|a, b| a.0.0 == b.0.0).map(|result| (names.claim(result[0].0.0), result));
    let results: Vec<_> = results.collect();

    let roots: Vec<NodeId> = assumed.iter().map(|&(id, _)| id).chain(outputs.iter().copied()).collect();
    let layout = Layout::new(graph, sites, &roots);
    let (mut leaves, mut body) = (Leaves { columns, tables: FxHashMap::default() }, Vec::new());
    for id in graph.ids().filter(|id| layout.usages[id.index()].place.is_some()) {
        if let Node::Lookup(table, _) = graph.folded(id) {
            leaves.tables.entry(table).or_insert_with(|| {
                let entries: Vec<String> = table.values().map(|entry| Phrase::number(entry).text).collect();
                let name = names.temporary('v');
                body.push((1, format!("{name} = [{}];", entries.join(", "))));
                name
            });
        }
    }
    let mut printer = Printer { layout: &layout, phrases: Vec::new(), statements: FxHashMap::default() };
    let named = results.iter().filter(|(_, result)| result[0].0.1.is_empty());
    printer.phrase_nodes(graph, &leaves, named.map(|(name, result)| (result[0].1, name.clone())).collect(), names);

    printer.block(0, 1, &mut body);
    for &(id, holds) in assumed {
        let phrase = printer.phrases[id.index()].clone();
        body.push((1, format!("assume({});", if holds { phrase } else { phrase.negated() }.text)));
    }
    for (name, result) in &results {
        let texts: Vec<_> = result.iter().map(|((_, at), id)| (at.clone(), printer.text(*id).to_owned())).collect();
        body.extend(assignment(name, &ports::vector(&texts, 0)).map(|line| (1, line)));
    }
    let returned: Vec<&str> = results.iter().map(|(name, _)| name.as_str()).collect();
    body.push((1, format!("return {};", returned.join(", "))));

    let mut source = format!("fun ({}) {{\n", declarations.join(", "));
    if source.len() > LONGEST_LINE {
        source = format!("fun (\n  {}\n) {{\n", declarations.join(",\n  "));
    }
    source.extend(body.iter().map(|(indent, line)| format!("{}{line}\n", "  ".repeat(DEEPEST_INDENT.min(*indent)))));
    source + "}\n"
}

fn assignment(name: &str, value: &str) -> Option<String> {
    (name != value).then(|| format!("{name} = {value};"))
}

/// Text, with its depth of indentation.
type Line = (usize, String);

struct Printer<'a> {
    layout: &'a Layout,
    /// For each node, its variable, or else its whole expression.
    phrases: Vec<Phrase>,
    statements: FxHashMap<Place, Vec<String>>,
}

impl Printer<'_> {
    fn text(&self, id: NodeId) -> &str {
        &self.phrases[id.index()].text
    }

    /// Writes each node that is used, and gives a variable to those that need one.
    fn phrase_nodes(&mut self, graph: &Graph, leaves: &Leaves, results: FxHashMap<NodeId, String>, mut names: Names) {
        // A node whose only use is as the value of a choice shares that choice's variable.
        let mut owners: Vec<NodeId> = graph.ids().collect();
        for (index, usage) in self.layout.usages.iter().enumerate().rev() {
            if let (1, Some(choice)) = (usage.count, usage.result_of) {
                owners[index] = owners[choice.index()];
            }
        }
        // A call of `unknown` is a chain of nodes, of which only the last is a value.
        let earlier_link =
            |id| if let Node::Binary(Binary::Unknown, link, _) = graph.node(id) { Some(link) } else { None };
        let links: FxHashSet<NodeId> = graph.ids().filter_map(earlier_link).collect();
        let mut variables = results;
        for (id, usage) in graph.ids().zip(&self.layout.usages) {
            let Some(place) = usage.place else {
                self.phrases.push(Phrase::default());
                continue;
            };
            let node = graph.folded(id);
            let phrase = (!usage.by_branch).then(|| Phrase::of(node, leaves, |id| self.phrases[id.index()].clone()));
            let is_leaf = node.operands().next().is_none() || links.contains(&id);
            if let Some(link) = earlier_link(id).filter(|&link| earlier_link(link).is_some())
                && self.layout.usages[link.index()].count == 1
            {
                // Keeping each link's text would take the square of the call's length.
                self.phrases[link.index()] = Phrase::default();
            }
            match phrase {
                Some(phrase) if is_leaf || (usage.count == 1 && phrase.text.len() <= LONGEST_PHRASE) => {
                    self.phrases.push(phrase);
                }
                phrase => {
                    let prefix = if node.is_truth() { 'c' } else { 't' };
                    let name = variables.entry(owners[id.index()]).or_insert_with(|| names.temporary(prefix));
                    self.statements.entry(place).or_default().extend(phrase.and_then(|it| assignment(name, &it.text)));
                    self.phrases.push(Phrase::atom(name.clone()));
                }
            }
        }
    }

    fn statements_at(&self, place: Place) -> &[String] {
        self.statements.get(&place).map_or(&[], Vec::as_slice)
    }

    /// What follows a block's last `if`.
    fn tail(&self, block: usize) -> Vec<String> {
        let results = self.layout.blocks[block].results.iter().rev();
        let results = results.filter_map(|&(choice, value)| assignment(self.text(choice), self.text(value)));
        self.statements_at(self.layout.end(block)).iter().cloned().chain(results).collect()
    }

    fn block(&self, block: usize, indent: usize, lines: &mut Vec<Line>) {
        for (index, &branch) in self.layout.blocks[block].branches.iter().enumerate() {
            lines.extend(self.statements_at(Place { block, index }).iter().map(|line| (indent, line.clone())));
            self.branch("", branch, indent, lines);
        }
        lines.extend(self.tail(block).into_iter().map(|line| (indent, line)));
    }

    fn branch(&self, lead: &str, Branch { condition, then }: Branch, indent: usize, lines: &mut Vec<Line>) {
        let opening = format!("{lead}if ({}) {{", self.text(condition));
        let (blocks, otherwise) = (&self.layout.blocks, then + 1);
        let tails = [self.tail(then), self.tail(otherwise)];
        if lead.is_empty() && blocks[then].branches.is_empty() && blocks[otherwise].branches.is_empty() {
            let line = match &tails {
                [then, otherwise] if then.is_empty() && otherwise.is_empty() => format!("{opening} skip; }}"),
                [then, otherwise] => format!("{opening} {} }} else {{ {} }}", then.join(" "), otherwise.join(" ")),
            };
            if 2 * indent + line.len() <= LONGEST_LINE && tails[0].len() <= 1 {
                return lines.push((indent, line));
            }
        }
        lines.push((indent, opening));
        self.block(then, indent + 1, lines);
        let starts_bare = self.statements_at(Place { block: otherwise, index: 0 }).is_empty();
        match blocks[otherwise].branches[..] {
            [] if tails[1].is_empty() => {}
            [only] if tails[1].is_empty() && starts_bare => return self.branch("} else ", only, indent, lines),
            _ => {
                lines.push((indent, "} else {".to_owned()));
                self.block(otherwise, indent + 1, lines);
            }
        }
        lines.push((indent, "}".to_owned()));
    }
}
