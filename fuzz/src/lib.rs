//! What the fuzz targets share.

use turaco_core::{Program, Rows, Source};
use turaco_front::Language;

/// Larger programs are only read: printing them would take most of the fuzzer's time.
const PRINTED_NODES: usize = 2000;

/// The median of each input.
pub fn middle_row(program: &Program) -> Rows {
    let row = program.inputs.iter().map(|input| input.distribution.quantile(0.5));
    Rows::from_values(row.collect(), program.inputs.len())
}

/// Any text is refused or gives a program that can run, and whose printed source reads back.
pub fn read(bytes: &[u8], language: Language) {
    let Ok(program) = turaco_front::read(&Source::new("fuzz", String::from_utf8_lossy(bytes)), language, None) else {
        return;
    };
    let _ = program.run(&middle_row(&program));
    if program.graph.len() <= PRINTED_NODES {
        let text = turaco_front::print_program(&program);
        let again = turaco_front::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!((again.inputs.len(), again.outputs.len()), (program.inputs.len(), program.outputs.len()), "{text}");
    }
}
