//! Random programs with branches, loops and jumps, against a plain interpreter that is written here.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Generator;
use turaco_core::eval::{Scalar, Tape};
use turaco_core::graph::{Graph, Node};
use turaco_core::program::Path;

use super::{parse, run};

/// Variables go by number. A test is `a < b`, or `a < b && c < d`.
enum Statement {
    Update(usize, usize, f64),
    Smaller(usize, usize),
    If(Vec<(usize, usize)>, Vec<Statement>, Vec<Statement>),
    Repeat(usize, Vec<Statement>),
    Jump(&'static str),
}

fn block(random: &mut Generator, depth: usize, jumps: &[&'static str]) -> Vec<Statement> {
    let statements = (0..random.random_range(0..4)).map(|_| {
        let [a, b, c, d] = [(); 4].map(|()| random.random_range(0..3));
        match random.random_range(0..if depth == 0 { 5 } else { 10 }) {
            3 => Statement::Smaller(a, b),
            4 if !jumps.is_empty() => Statement::Jump(jumps[random.random_range(0..jumps.len())]),
            5 => {
                let inner: &[_] = if jumps.is_empty() { &[] } else { &["return a, b, c", "break", "continue"] };
                Statement::Repeat(c + 1, block(random, depth - 1, inner))
            }
            kind @ 6.. => {
                let tests = if kind == 6 { vec![(a, b), (c, d)] } else { vec![(a, b)] };
                Statement::If(tests, block(random, depth - 1, jumps), block(random, depth - 1, jumps))
            }
            _ => Statement::Update(a, b, f64::from(random.random_range(-4..5)) / 4.0),
        }
    });
    statements.collect()
}

fn write(statements: &[Statement]) -> String {
    let name = |variable: &usize| ["a", "b", "c"][*variable];
    let texts = statements.iter().map(|statement| match statement {
        Statement::Update(a, b, offset) => format!("{0} = {offset} - {0} * 0.5 + {1};", name(a), name(b)),
        Statement::Smaller(a, b) => format!("{0} = min({0}, -{1});", name(a), name(b)),
        Statement::If(tests, then, otherwise) => {
            let tests: Vec<_> = tests.iter().map(|(a, b)| format!("{} < {}", name(a), name(b))).collect();
            format!("if ({}) {{ {} }} else {{ {} }}", tests.join(" && "), write(then), write(otherwise))
        }
        Statement::Repeat(count, body) => format!("repeat ({count}) {{ {} }}", write(body)),
        Statement::Jump(jump) => format!("{jump};"),
    });
    texts.collect()
}

/// Fails with the jump that leaves the block.
fn interpret(statements: &[Statement], values: &mut [f64; 3], path: &mut Path) -> Result<(), &'static str> {
    for statement in statements {
        match statement {
            Statement::Update(a, b, offset) => values[*a] = offset - values[*a] * 0.5 + values[*b],
            Statement::Smaller(a, b) => {
                path.push(values[*a] < -values[*b]);
                values[*a] = values[*a].min(-values[*b]);
            }
            Statement::If(tests, then, otherwise) => {
                let holds = tests.iter().all(|&(a, b)| values[a] < values[b]);
                path.push(holds);
                interpret(if holds { then } else { otherwise }, values, path)?;
            }
            Statement::Repeat(count, body) => {
                for _ in 0..*count {
                    match interpret(body, values, path) {
                        Ok(()) | Err("continue") => {}
                        Err("break") => break,
                        Err(jump) => return Err(jump),
                    }
                }
            }
            Statement::Jump(jump) => return Err(jump),
        }
    }
    Ok(())
}

#[test]
fn programs_their_traces_and_their_printed_forms_match_the_interpreter() {
    let random = &mut Generator::seed_from_u64(1);
    for trial in 0..1500 {
        let jumps: &[_] = if trial % 3 == 0 { &[] } else { &["return a, b, c"] };
        let body = block(random, 4, jumps);
        let text = format!("fun (a, b, c) {{ {} return a, b, c; }}", write(&body));
        let program = parse(&text);
        let printed = parse(&turaco_front::print_program(&program));
        for _ in 0..6 {
            let row = [(); 3].map(|()| random.random_range(-1.0..1.0));
            let (mut values, mut path) = (row, Path::default());
            _ = interpret(&body, &mut values, &mut path);
            assert_eq!(run(&program, &row), (values.to_vec(), path.to_string()), "{text}");

            let again = run(&printed, &row);
            assert_eq!(again.0, values, "{text}");
            assert!(!jumps.is_empty() || again.1 == path.as_str(), "{text}");

            let (decisions, mut graph) = (program.decide(&path).expect(&text), Graph::default());
            let trace = program.trace(&decisions, &mut graph);
            assert!(
                decisions.next.is_none() && graph.ids().all(|id| !matches!(graph.node(id), Node::Select(..))),
                "{text}"
            );
            assert_eq!(Tape::new(&graph, &trace.outputs).run(&mut Scalar(&row)), values, "{text}");
        }
    }
}
