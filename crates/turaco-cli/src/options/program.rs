//! Options that name a program to read, or a compiled function to call.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use turaco_core::{Monitor, Problem, Program, Silent};
use turaco_front::{Language, ReadOptions};
use turaco_model::Model;
use turaco_native::{Kind, NativeFunction, NativeOptions};

use super::script;
use super::values::{assignment, finite};

/// Source in these is called through a shared library.
const COMPILED: [&str; 10] = ["cc", "cpp", "cxx", "c++", "hpp", "f", "f90", "f95", "f03", "rs"];

/// Files that are taken for programs by mistake.
const TABLES: [&str; 6] = ["csv", "tsv", "parquet", "pq", "data", "xlsx"];

const NO_PROGRAM: &str = "this command reads a program's branches and formulas, so it needs one. With only a table or a \
                          simulator, use `turaco fit`, which finds the shape from the labels, or `turaco sample`";

#[derive(Args)]
pub struct ProgramArgs {
    /// Turaco source, or a .glsl, .frag, .wgsl, .wesl, .fpcore or .py file. `fit` also takes a .c file or a shared library
    #[arg(value_name = "PROGRAM", required = true)]
    pub path: Option<PathBuf>,

    /// The function to take from a file that has several; for a library, its whole C prototype
    #[arg(long, value_name = "NAME")]
    function: Option<String>,

    /// Lets Python run a .py file, whose function is then read live. It needs Turaco's Python package
    #[arg(long)]
    run: bool,

    /// Another file of the same shader, which is read before PROGRAM. Repeats
    #[arg(long, value_name = "FILE")]
    with: Vec<PathBuf>,

    /// Sets an input's range: x=0..1, x=loguniform(1,10), x=normal(0,1), x={0,1} or x={water,oil}. Repeats
    #[arg(long, value_name = "NAME=RANGE", value_parser = assignment)]
    pub(super) domain: Vec<(String, String)>,

    #[command(flatten)]
    pub(super) columns: ColumnArgs,

    #[command(flatten)]
    compiler: CompilerArgs,
}

#[derive(Args)]
pub struct ColumnArgs {
    /// Reads an input or output from a column of another name, as in 'inlet temp (K)=inlet'. Repeats
    #[arg(long, value_name = "HEADING=NAME", value_parser = assignment)]
    pub(super) column: Vec<(String, String)>,
}

impl ColumnArgs {
    pub fn apply(&self, problem: &mut Problem) -> Result<()> {
        Ok(self.column.iter().try_for_each(|(heading, name)| problem.set_alias(heading, name))?)
    }
}

#[derive(Args)]
struct CompilerArgs {
    /// Where to look for the files that C or a shader includes or imports. Repeats
    #[arg(short = 'I', long, value_name = "FOLDER")]
    include: Vec<PathBuf>,

    /// Defines a macro for C or a shader. Repeats
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]")]
    define: Vec<String>,
}

impl CompilerArgs {
    fn is_set(&self) -> bool {
        !self.include.is_empty() || !self.define.is_empty()
    }

    fn open<'a>(
        &self,
        path: &Path,
        function: Option<String>,
        timeout: Option<f64>,
        monitor: &'a dyn Monitor,
    ) -> Result<NativeFunction<'a>> {
        let (include, defines, workers) = (self.include.clone(), self.define.clone(), rayon::current_num_threads());
        let options = NativeOptions { function, include, defines, compiler: None, workers, timeout };
        Ok(NativeFunction::open(path, &options, monitor)?)
    }
}

impl ProgramArgs {
    /// Reads a program. A function that can only be called is refused.
    pub fn load(&self, monitor: &dyn Monitor) -> Result<Program> {
        let path = self.path.as_deref().context(NO_PROGRAM)?;
        let (file, extension) = (path.display(), path.extension().unwrap_or_default().to_ascii_lowercase());
        ensure!(
            !TABLES.iter().any(|known| extension == *known),
            "{file} is a table, not a program; to learn from it, use `turaco fit --data {file} --outputs NAME`"
        );
        ensure!(!self.is_native(), "{file} is compiled and called, not read, so only `fit` takes it");
        ensure!(
            !COMPILED.iter().any(|known| extension == *known),
            "{file} cannot be read; build it as a shared library with a C interface, and give that to `fit` with \
             --function 'double f(double a, double b)'"
        );
        let mut program = match self.run {
            true => script::read(path, self.function.as_deref(), &self.domain)?,
            false => turaco_front::load_with(path, &self.reading(), monitor)?,
        };
        self.domain.iter().try_for_each(|(name, domain)| program.set_domain(name, domain))?;
        self.columns.apply(&mut program)?;
        Ok(program)
    }

    fn reading(&self) -> ReadOptions {
        ReadOptions {
            function: self.function.clone(),
            varying: self.domain.iter().map(|(name, _)| name.clone()).collect(),
            with: self.with.clone(),
            include: self.compiler.include.clone(),
            define: self.compiler.define.clone(),
        }
    }

    pub fn is_native(&self) -> bool {
        self.path.as_deref().and_then(Kind::of).is_some()
    }

    /// Builds the function of a C file or a library, and gives the problem of learning it.
    pub fn open<'a>(&self, timeout: Option<f64>, monitor: &'a dyn Monitor) -> Result<(Problem, NativeFunction<'a>)> {
        let path = self.path.as_deref().context(NO_PROGRAM)?;
        ensure!(self.with.is_empty(), "--with is for shaders; build several C files as a shared library");
        let function = self.compiler.open(path, self.function.clone(), timeout, monitor)?;
        let mut problem = function.problem(&self.domain)?;
        self.columns.apply(&mut problem)?;
        Ok((problem, function))
    }

    pub(super) fn has_code_options(&self) -> bool {
        self.function.is_some() || self.run || !self.with.is_empty() || self.compiler.is_set()
    }

    /// The program's files with its side file, if there is a program, and some others that a command reads.
    pub fn with_files<'a>(&self, others: impl IntoIterator<Item = &'a Path>) -> Vec<PathBuf> {
        let own = self.path.iter().flat_map(|path| [path.clone(), turaco_front::side_file(path)]);
        // Only reading a shader tells what it includes. If that fails, so does the command.
        let shader = self.path.iter().filter(|path| matches!(Language::of(path), Language::Glsl | Language::Wgsl));
        let programs = shader
            .filter(|path| path.is_file())
            .flat_map(|path| turaco_front::load_with(path, &self.reading(), &Silent));
        let included = programs.flat_map(|program| program.source.parts).filter_map(|part| part.path);
        own.chain(included).chain(others.into_iter().map(Path::to_owned)).collect()
    }

    /// The further files and the macros. Folders are left out, since they say nothing on another machine.
    pub fn arguments(&self) -> String {
        let files =
            self.with.iter().filter_map(|path| path.file_name()).map(|name| format!("--with {}", name.display()));
        files.chain(self.compiler.define.iter().map(|define| format!("-D {define}"))).collect::<Vec<_>>().join(" ")
    }

    pub fn sets_ranges(&self) -> bool {
        !self.domain.is_empty()
    }
}

#[derive(Args)]
#[command(next_help_heading = "The original")]
pub struct OriginalArgs {
    /// The C file or shared library whose function the model stands in for
    #[arg(long, value_name = "FILE")]
    pub original: Option<PathBuf>,

    /// Its name or prototype [default: that of the fit]
    #[arg(long, value_name = "NAME", requires = "original")]
    function: Option<String>,

    #[command(flatten)]
    compiler: CompilerArgs,

    /// The longest that one call may take [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = finite, requires = "original")]
    timeout: Option<f64>,
}

impl OriginalArgs {
    pub fn open<'a>(&self, model: &Model, monitor: &'a dyn Monitor) -> Result<Option<NativeFunction<'a>>> {
        let path = match &self.original {
            None if self.compiler.is_set() => bail!("-I and -D are for compiling --original"),
            None => return Ok(None),
            Some(path) if Kind::of(path).is_none() => {
                bail!("--original takes a .c file or a shared library; a model of a program holds that program")
            }
            Some(path) => path,
        };
        let fitted = model.problem.c_signature.as_ref().map(|signature| signature.prototype(&signature.name));
        let function = self.compiler.open(path, self.function.clone().or(fitted), self.timeout, monitor)?;
        turaco_workflow::check_original(model, function.signature())?;
        Ok(Some(function))
    }
}
