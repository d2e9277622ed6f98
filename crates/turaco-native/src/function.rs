//! A compiled function as a source of labels, which makes sure that its answers depend on its inputs alone.

use std::path::Path;
use std::time::{Duration, Instant};

use turaco_core::names::list;
use turaco_core::program::{CPassing, CScalar, CSignature, Distribution};
use turaco_core::{Error, LabelSource, Monitor, Original, Problem, Result, Rows, message, option, option_entry};

use crate::compiler::Compiler;
use crate::pool::{Failure, Pool};
use crate::worker::{TIME, ZERO_OUTPUTS, ZERO_SLACK};
use crate::{Kind, NativeOptions, build};

const DEFAULT_TIMEOUT: f64 = 10.0;

/// One row in so many is called again: the first while few have been, and then the second.
const RECHECK_STRIDES: (usize, usize) = (8, 128);
const EARLY_RECHECKS: usize = 256;

/// Two answers that differ by no more than this share are the same but for rounding, as those of a parallel sum are.
const ROUNDING: f64 = 1e-13;

/// How long the function is timed, unless one call takes longer.
const TIMING: Duration = Duration::from_millis(60);

/// A function of a C file or a shared library, built and ready to call.
pub struct NativeFunction<'a> {
    signature: CSignature,
    name: String,
    /// Without its folder.
    file: String,
    pool: Pool,
    timeout: f64,
    /// Rows that have been called again, and rows labelled since the last of them.
    rechecks: (usize, usize),
    monitor: &'a dyn Monitor,
    /// Holds the workers' executable, so it is dropped after them.
    _compiler: Compiler,
}

impl<'a> NativeFunction<'a> {
    /// Reads the function's signature and builds its worker. Every later call stops once `monitor` is cancelled.
    pub fn open(path: &Path, options: &NativeOptions, monitor: &'a dyn Monitor) -> Result<Self> {
        let timeout = options.timeout.unwrap_or(DEFAULT_TIMEOUT);
        let patience = Duration::try_from_secs_f64(timeout).ok().filter(|patience| !patience.is_zero());
        let patience = patience.ok_or_else(|| Error::invalid("timeout", "a positive number", timeout))?;
        let compiler = Compiler::new(options)?;
        let (signature, launch) = build::build(path, options, &compiler, monitor)?;
        let name = match Kind::of(path) {
            Some(Kind::Library) => format!("`{}` of {}", signature.name, path.display()),
            _ => format!("`{}` as `{}` compiles it", signature.name, compiler.name()),
        };
        let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let pool = Pool::new(launch, options.workers.max(1), patience);
        Ok(Self { signature, name, file, pool, timeout, rechecks: (0, usize::MAX / 2), monitor, _compiler: compiler })
    }

    /// Its result and parameters, in standard types.
    pub fn signature(&self) -> &CSignature {
        &self.signature
    }

    /// The problem of learning it, where `domain` gives each input a range as [`Problem::set_domain`] takes it.
    pub fn problem(&self, domain: &[(String, String)]) -> Result<Problem> {
        let (inputs, outputs) = (self.signature.inputs(), self.signature.outputs());
        let names = |scalars: &[CScalar]| scalars.iter().map(|scalar| scalar.name.clone()).collect::<Vec<_>>();
        let mut problem = Problem::black_box(&self.file, &names(&inputs), &names(&outputs))?;
        problem.c_signature = Some(self.signature.clone());
        domain.iter().try_for_each(|(name, range)| problem.set_domain(name, range))?;
        let unset = problem.inputs.iter().filter(|input| input.distribution == Distribution::Unknown);
        let unset: Vec<&String> = unset.map(|input| &input.name).collect();
        if let Some(first) = unset.first() {
            let cause =
                format!("`{}` has no range for {}; give each one, such as ", self.signature.name, list(unset.clone()));
            return Err(Error::options(message![cause, option_entry("domain", first, "0..1")]));
        }
        for (input, CScalar { name, ty, .. }) in
            problem.inputs.iter_mut().zip(inputs).filter(|each| each.1.ty.is_integer())
        {
            let refusal = |problem: &str| Error::options(format!("the domain of `{ty} {name}`: {problem}"));
            input.distribution = match &input.distribution {
                Distribution::Choice(values) if values.iter().all(|value| value.fract() == 0.0) => continue,
                &Distribution::Uniform { low, high } => {
                    Distribution::integers(low, high).map_err(|flaw| refusal(&flaw.problem))?
                }
                _ => return Err(refusal("an integer takes LOW..HIGH, or whole numbers such as {1, 2, 4}")),
            };
        }
        Ok(problem)
    }

    fn call(&mut self, inputs: &Rows, mode: i64) -> Result<Rows> {
        self.pool
            .run(inputs, mode, self.monitor)
            .map(|(outputs, _)| outputs)
            .map_err(|cause| self.explain(cause, inputs))
    }

    /// Calls some rows again, in another order and with zeros in all the memory that the function should not read.
    fn recheck(&mut self, inputs: &Rows, outputs: &Rows) -> Result<()> {
        let (done, waiting) = (self.rechecks.0, self.rechecks.1 + inputs.len());
        let stride = if done < EARLY_RECHECKS { RECHECK_STRIDES.0 } else { RECHECK_STRIDES.1 };
        let count = (waiting / stride).min(inputs.len().div_ceil(stride));
        let count = count.min(EARLY_RECHECKS.max(inputs.len() / RECHECK_STRIDES.1));
        self.rechecks = (done + count, if count > 0 { 0 } else { waiting });
        let rows: Vec<usize> = (0..count).rev().map(|index| index * inputs.len() / count).collect();
        let again = self.call(&inputs.select(rows.iter().copied()), ZERO_OUTPUTS | ZERO_SLACK)?;
        let Some((&row, second)) = rows.iter().zip(again.iter()).find(|&(&row, again)| !agree(outputs.row(row), again))
        else {
            return Ok(());
        };
        let (alone, first) = (inputs.select([row]), outputs.row(row));
        let mut differs = |mode| self.call(&alone, mode).map(|again| !agree(first, again.row(0)));
        let (changes, reads_output, reads_past) = (differs(0)?, differs(ZERO_OUTPUTS)?, differs(ZERO_SLACK)?);
        let (name, at) = (&self.signature.name, self.describe(inputs.row(row)));
        Err(Error::Simulator(match (changes, reads_output, reads_past) {
            (false, true, _) => format!(
                "`{name}` reads an output before it writes it, at {at}. A pointer that is not `const` is an output, \
                 so make it `const` if it is an input, or set it first"
            ),
            (false, _, true) => format!("`{name}` reads past the end of a pointer, at {at}; {LENGTH_ADVICE}"),
            _ => format!(
                "`{name}` gave {first:?} and then {second:?} at {at}. A stand-in needs a function of its inputs \
                 alone, with no random numbers and no state that is kept between calls"
            ),
        }))
    }

    fn explain(&self, failure: Failure, inputs: &Rows) -> Error {
        let name = &self.signature.name;
        let at = |row: Option<usize>| {
            row.map_or("before it was called".to_owned(), |row| format!("at {}", self.describe(inputs.row(row))))
        };
        Error::Simulator(match failure {
            Failure::Interrupted => return Error::Interrupted,
            Failure::Start(cause) | Failure::Ended { status: Err(cause), .. } => {
                format!("cannot run a process to call `{name}`: {cause}")
            }
            Failure::Ended { row: None, last_words, .. } if !last_words.is_empty() => {
                format!("cannot call `{name}`: {last_words}")
            }
            Failure::Ended { row, status: Ok(status), last_words } => {
                let how = if status.code().is_some() { "ended its process" } else { "crashed" };
                let mut message = format!("`{name}` {how} {} ({status}); mend it, or narrow the domain", at(row));
                let mut parameters = self.signature.parameters.iter();
                if status.code().is_none()
                    && parameters.any(|each| each.passing != CPassing::Value && each.shape.is_empty())
                {
                    message += &format!(". Also, {LENGTH_ADVICE}");
                }
                if last_words.is_empty() { message } else { format!("{message}. It last printed:\n{last_words}") }
            }
            Failure::Hung { row } => {
                let cause = format!("`{name}` did not return within {} seconds {}", self.timeout, at(row));
                return Error::Simulator(cause).advise(message!["narrow the domain, or raise ", option("timeout")]);
            }
            Failure::Overrun { parameter } => {
                format!("`{name}` writes past the end of `{}`; {LENGTH_ADVICE}", self.signature.parameters[parameter])
            }
        })
    }

    fn describe(&self, row: &[f64]) -> String {
        let inputs = self.signature.inputs();
        inputs.iter().zip(row).map(|(input, value)| format!("{}={value:?}", input.name)).collect::<Vec<_>>().join(" ")
    }
}

const LENGTH_ADVICE: &str = "a pointer stands for one number, so declare an array with its length, such as `v[3]`, in \
                             the source or in a prototype that is given as the function";

/// An output that was never written is NaN at first, and zero where memory was zeroed.
fn agree(first: &[f64], again: &[f64]) -> bool {
    first.iter().zip(again).all(|(&first, &again)| {
        first == again
            || (first - again).abs() <= ROUNDING * first.abs().min(again.abs())
            || (first.is_nan() && (again.is_nan() || again == 0.0))
    })
}

impl LabelSource for NativeFunction<'_> {
    /// A row fails where an output is NaN, infinite or not written, and where an input does not fit its type.
    fn label(&mut self, inputs: &Rows) -> Result<Rows> {
        Error::check_count("inputs in each row", self.signature.inputs().len(), inputs.width())?;
        let mut outputs = self.call(inputs, 0)?;
        self.recheck(inputs, &outputs)?;
        let width = outputs.width();
        let rows = outputs.values_mut().chunks_exact_mut(width);
        rows.filter(|row| row.iter().any(|value| !value.is_finite())).for_each(|row| row.fill(f64::NAN));
        Ok(outputs)
    }
}

impl Original for NativeFunction<'_> {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn nanoseconds(&mut self, inputs: &Rows) -> Result<f64> {
        let (start, mut count, mut least) = (Instant::now(), 1, f64::INFINITY);
        // Only a call for a label can name a row that crashes, and the plain loop does not check its inputs.
        while least.is_infinite() || start.elapsed() < TIMING {
            let rows = inputs.select(0..count.min(inputs.len()));
            self.call(&rows, 0)?;
            let nanoseconds = self.pool.run(&rows, TIME, self.monitor).map_err(|cause| self.explain(cause, &rows))?.1;
            let (each, is_enough) = (nanoseconds as f64 / rows.len().max(1) as f64, rows.len() == inputs.len());
            if is_enough || nanoseconds as u128 >= TIMING.as_nanos() / 16 {
                least = least.min(each);
            } else {
                count *= 4;
            }
        }
        Ok(least)
    }

    fn nominal_nanoseconds(&self) -> f64 {
        1000.0
    }
}
