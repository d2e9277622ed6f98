//! How large a job may be. Each limit is well above real use, and past it the refusal is quick.

/// Lines above a table's header.
pub const TABLE_TITLE_LINES: u64 = 1000;

/// Bytes in one row of a text table.
pub const TABLE_ROW_BYTES: usize = 16 << 20;

/// Threads, and simulators that run at once.
pub const THREADS: usize = 1024;

/// Bytes in a program's file.
pub const SOURCE_BYTES: usize = 32 << 20;

/// Words and symbols in a program's file. Its syntax tree takes about a hundred bytes for each.
pub const SOURCE_TOKENS: usize = 3_000_000;

/// Brackets, blocks and prefix operators inside one another, in one function.
pub const NESTING: usize = 500;

/// The same, summed over the functions that call one another.
pub const CALL_NESTING: usize = 4 * NESTING;

/// Numbers in one vector, and in a program's row of inputs.
pub const VECTOR_WIDTH: usize = 10_000;

/// Vectors inside one another.
pub const VECTOR_NESTING: usize = 16;

/// Distinct operations plus branches, once loops are unrolled and calls are inlined.
pub const OPERATIONS: usize = 2_000_000;

/// Work spent on unrolling: about one step for each name, number or operator met.
pub const UNROLLING_STEPS: usize = 12_000_000;

/// Bytes in a model's file.
pub const MODEL_BYTES: u64 = 256 << 20;

/// A model's regions times the operations in its program, which is the work of compiling its routing.
pub const MODEL_ROUTING: usize = 1 << 30;

/// The degree of one factor of a Gaussian process.
pub const MODEL_DEGREE: u32 = 64;

/// Rows that a model keeps to stand for a recorded distribution.
pub const REFERENCE_ROWS: usize = 10_000;

/// Numbers in those rows.
pub const REFERENCE_NUMBERS: usize = 1 << 17;

/// Units in a hidden layer.
pub const HIDDEN_UNITS: usize = 65_536;

/// Labels in one plan.
pub const BUDGET: usize = 10_000_000;

/// Fresh rows that measure a model.
pub const TEST_ROWS: usize = 10_000_000;

/// Operations in all the networks of an exported shader, which holds them unrolled.
pub const SHADER_OPERATIONS: u64 = 2_000_000;

/// Tokens in a shader, once its macros are expanded. naga's time grows with the square of a WGSL function's length.
pub const SHADER_TOKENS: usize = 1_000_000;

/// Files and folders that are searched for the module that a WGSL file imports.
pub const SHADER_SEARCH: usize = 50_000;

/// Turns of one loop that some inputs leave early.
pub const OPEN_TURNS: usize = 10_000;

/// Turns after which a Python loop with no bound is cut short, if it has no probes to go by.
pub const CONVERGING_TURNS: usize = 200;

/// Operations in a live Python function, each of which is computed at every probe.
pub const PROBED_OPERATIONS: usize = 400_000;

/// Those in one of its loops whose end depends on the inputs. A longer one becomes `unknown`.
pub const PROBED_LOOP_OPERATIONS: usize = 150_000;

/// Items in a Python list, tuple or array.
pub const PYTHON_ITEMS: usize = 100_000;

/// Calls of one Python function inside one another.
pub const RECURSION: usize = 100;

/// Bytes in one expression of a Python or WGSL file, whose parsers build a level of tree for each operator.
pub const EXPRESSION_BYTES: usize = 100_000;

/// Strategies × budgets × trials in one comparison.
pub const COMPARED_FITS: usize = 100_000;

/// Inputs that vary, in a fit to a tolerance.
pub const TOLERANCE_INPUTS: usize = 64;

/// Outputs, in a fit to a tolerance.
pub const TOLERANCE_OUTPUTS: usize = 256;

/// Coefficients for one output in one cell of a piecewise polynomial.
pub const CELL_TERMS: usize = 32_768;

/// Numbers in one table of an exported shader. It becomes a tree of branches, which is slow to compile.
pub const SHADER_TABLE: usize = 32_767;

/// Words that one input chooses between.
pub const CHOICE_WORDS: usize = 256;
