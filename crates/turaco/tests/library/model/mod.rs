//! Models are built here by hand, with random weights, so that these tests depend on no learner.

mod file;
mod intervals;
mod predict;
mod score;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use turaco_core::eval::{Scalar, Tape};
use turaco_core::graph::{Binary, Comparison, Node, Unary};
use turaco_core::program::{Bounds, Distribution, Path, Reach};
use turaco_core::{Program, Rows};
use turaco_model::Model;
use turaco_model::{Answer, Body, Flag, Guard, Intervals, Link, Network, OutputScale, Region, Truth};
use turaco_nn::kernel::{Power, Profile, Term};
use turaco_nn::{Activation, KernelExpansion, Layer, Mlp};

/// Five paths, two outputs, and an input of each kind.
pub const BRANCHY: &str = "fun (x in [-2, 2], re ~ loguniform(1, 1000), mode in {0, 0.1, 2}) {
  if (x > 0.1234567891) { y = sqrt(x) * re; } else if (mode <= 0.1 && ln(re) < 3) { y = 3 * x; } else { y = x / re; }
  if (mode == 2) { z = 5; } else { z = x + re; }
  return y, z;
}";

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Kernel,
    Mlp(Activation),
}

pub const KINDS: [Kind; 3] = [Kind::Kernel, Kind::Mlp(Activation::Relu), Kind::Mlp(Activation::Rational)];

pub fn sample(program: &Program, count: usize, seed: u64) -> Rows {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut draw = |distribution: &Distribution| match (distribution, distribution.bounds()) {
        (Distribution::Choice(values), _) => values[random.random_range(0..values.len())],
        (Distribution::LogUniform { .. }, (low, high)) => low * (high / low).powf(random.random_range(0.001..0.999)),
        (_, (low, high)) => low + (high - low) * random.random::<f64>(),
    };
    let cells = program.inputs.iter().cycle().take(count * program.inputs.len());
    Rows::from_values(cells.map(|input| draw(&input.distribution)).collect(), program.inputs.len())
}

pub fn region(path: &str, answers: Vec<Answer>) -> Region {
    let reach = Path::parse(path).map_or(Reach::Rest, Reach::Path);
    Region { reach, answers, frequency: 0.5, labels: 10, estimated_error: Some(1e-4) }
}

/// A model whose "networks" read the given program's outputs, so that its values are known. Both programs must have the
/// same inputs; `source` gives the routing and the truth.
pub fn imitating(source: &str, answer: &str) -> Model {
    let (mut program, answer) = (turaco_front::parse(source).unwrap(), turaco_front::parse(answer).unwrap());
    let inputs = answer.specialise(&Default::default(), &answer.output_nodes(), &mut program.graph);
    let network = |&input| Network {
        inputs: vec![input],
        body: Body::Mlp(Mlp {
            activation: Activation::Relu,
            layers: vec![Layer { weights: vec![1.0], biases: vec![0.0] }],
        }),
        outputs: vec![OutputScale::new(0.0, 1.0, Link::Identity)],
    };
    let answers = (0..inputs.len()).map(|network| Answer::Network { network, output: 0 }).collect();
    let networks = inputs.iter().map(network).collect();
    Model { regions: vec![region("rest", answers)], networks, ..Model::new(program, Truth::Program) }
}

/// `10 x` for `x` on [-1, 1], with a deviation of `x²`, within [-12, 6]. It has no data above 0.5, its simulator fails
/// above 0.8, and its path below -0.9 is untrained. The program is `3 x`.
pub fn doubtful(truth: Truth) -> Model {
    let source = "fun (x in [-1, 1]) { if (x < -0.9) { y = 3 * x; } else { y = x * 3; } return y; }";
    let mut model = Model { truth, ..imitating(source, "fun (x) { return 10 * x, x * x; }") };
    let deviation = model.regions[0].answers.split_off(1);
    model.regions.push(region("l", Vec::new()));
    model.intervals = Some(Intervals { deviations: vec![deviation, Vec::new()], tails: vec![0.0] });
    model.problem.outputs[0].bounds = Bounds { low: Some(-12.0), high: Some(6.0) };
    model.networks[0].outputs[0].bounds = model.problem.outputs[0].bounds;
    for (least, flag) in [(0.8, Flag::SimulatorFails), (0.5, Flag::NoData)] {
        let graph = &mut model.problem.graph;
        let (x, least) = (graph.push(Node::Input(0)), graph.number(least));
        model.guards.push(Guard { condition: graph.push(Node::Compare(Comparison::Less, least, x)), flag });
    }
    Model::from_bytes(&model.to_bytes().unwrap()).unwrap()
}

/// Has each feature of the format: shared networks, constants, links, and terms and layers of every shape.
pub fn random_model(source: &str, kind: Kind) -> Model {
    let mut program = turaco_front::parse(source).unwrap();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut numbers = |count: usize| (0..count).map(|_| random.random_range(-0.5..0.5)).collect::<Vec<f64>>();
    let mut paths = program.route(&sample(&program, 2000, 0)).distinct;
    paths.sort();

    let (graph, mut features) = (&mut program.graph, Vec::new());
    for (column, input) in program.inputs.iter().enumerate() {
        let (x, (low, high)) = (graph.push(Node::Input(column as u32)), input.distribution.bounds());
        let logarithmic = input.distribution.is_logarithmic();
        let (x, size) = if logarithmic { (graph.unary(Unary::Ln, x), high.ln()) } else { (x, high - low) };
        let size = graph.number(size);
        features.push(graph.binary(Binary::Div, x, size));
    }
    let product = graph.binary(Binary::Mul, features[0], features[features.len() - 1]);
    features.push(graph.unary(Unary::Sin, product));

    let (width, outputs, mut networks, mut regions) = (features.len(), program.outputs.len(), Vec::new(), Vec::new());
    for (index, path) in paths.iter().enumerate() {
        let body = match kind {
            Kind::Kernel => {
                let mut term = |multiplier, degree, radial: Vec<usize>, profile, units| {
                    let powers = Vec::from_iter((degree > 0).then_some(Power { input: width - 1, degree }));
                    let centres = numbers(units * (powers.len() + radial.len()));
                    Term { multiplier, powers, radial, profile, weights: numbers(units), centres }
                };
                let terms = vec![
                    term(None, 0, (0..width).collect(), Profile::Gaussian, 21),
                    term(Some(0), 3, vec![0, width - 1], Profile::Matern, 8),
                    term(None, 2, vec![], Profile::Gaussian, 5),
                    term(None, 1, vec![0], Profile::Matern, 2),
                    term(Some(width - 1), 0, vec![], Profile::Gaussian, 1),
                ];
                Body::Kernel(KernelExpansion { terms })
            }
            Kind::Mlp(activation) => {
                let shapes: [&[usize]; 3] = [&[width, 11, 2], &[width, 6, 9, 5], &[width, 1]];
                let layer = |n: &[usize]| Layer { weights: numbers(n[0] * n[1]), biases: numbers(n[1]) };
                Body::Mlp(Mlp { activation, layers: shapes[index % 3].windows(2).map(layer).collect() })
            }
        };
        let own = if let Body::Mlp(mlp) = &body { mlp.outputs() } else { 1 };
        let link = |output: usize| [Link::Identity, Link::Exp, Link::NegativeExp][(index + output) % 3];
        let scales = (0..own).map(|output| OutputScale::new(0.5, 0.7, link(output)));
        networks.push(Network { inputs: features.clone(), body, outputs: scales.collect() });
        let answer = |output: usize| match (output, index % 3) {
            (0, _) => Answer::Network { network: index, output: own - 1 },
            (_, 2) => Answer::Constant(5.0),
            _ => Answer::Network { network: 0, output: 0 },
        };
        regions.push(region(path.as_str(), (0..outputs).map(answer).collect()));
    }
    Model { regions, networks, ..Model::new(program, Truth::Program) }
}

/// The model's documented meaning at a row inside its domain, with none of the predictor's machinery.
pub fn plain(model: &Model, row: &[f64]) -> Vec<f64> {
    let paths = model.problem.route(&Rows::from_values(row.to_vec(), row.len()));
    let reach = Reach::Path(paths.get(0).unwrap().clone());
    let region = model.regions.iter().find(|region| region.reach == reach).unwrap();
    let value = |answer: &Answer| match *answer {
        Answer::Constant(value) => value,
        Answer::Network { network, output } => {
            let network = &model.networks[network];
            let features = Tape::new(&model.problem.graph, &network.inputs).run(&mut Scalar(row));
            let mut raw = vec![0.0; network.outputs.len()];
            match &network.body {
                Body::Piecewise(_) | Body::Modes(_) => unreachable!("no random model has cells"),
                Body::Mlp(mlp) => mlp.predict(&features, &mut raw),
                Body::Kernel(kernel) => kernel.predict(&features, &mut raw),
            }
            let OutputScale { offset, scale, link, .. } = network.outputs[output];
            let u = offset + scale * raw[output];
            match link {
                Link::Identity => u,
                Link::Exp => u.exp(),
                Link::NegativeExp => -u.exp(),
                Link::Square => u.max(0.0).powi(2),
                Link::Root => u.max(0.0).sqrt(),
            }
        }
    };
    region.answers.iter().map(value).collect()
}

#[track_caller]
pub fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    for (index, (a, b)) in actual.iter().zip(expected).enumerate() {
        let close = (a - b).abs() <= tolerance * (1.0 + b.abs()) || (a.is_nan() && b.is_nan());
        assert!(close, "value {index} is {a:e}, not {b:e}");
    }
}
