//! A routine as a C function of many rows. Each step is a loop over the rows, which compilers turn into vectors.

use super::function::{Function, Layout};
use super::printer::Printer;
use turaco_model::routine::{GIVEN, Routine, Step};

/// Rows side by side: four of the widest vectors, so that each loop is short and its arrays stay in the first cache.
pub(super) const LANES: usize = 32;

/// A routine with sums over units fills its vectors from one row already.
pub(super) fn is_lanewise(routine: &Routine) -> bool {
    !routine.steps.iter().any(|step| matches!(step, Step::Sum { .. } | Step::Dense { .. }))
}

pub(super) fn print_lanes(printer: &mut Printer, routine: &Routine, name: &str) {
    printer.gap();
    let head = "static inline void $0_$1_lanes($T (*TURACO_RESTRICT x)[$2], $T (*TURACO_RESTRICT y)[$2]) {";
    printer.say(head, &[&printer.prefix.clone(), &name, &LANES]);
    if !routine.arrays_read()[GIVEN] {
        printer.say(printer.dialect.ignore, &[&"x"]);
    }
    let mut function = Function::new(printer, routine);
    function.layouts[GIVEN] = Layout::LaneLast;
    // Steps that read a row's own part of a table share a loop, which takes one row at a time.
    let is_own = |step: &Step| matches!(step, Step::Lookup { .. } | Step::Repeat { .. });
    for steps in routine.steps.chunk_by(|a, b| is_own(a) && !matches!(b, Step::Fill { .. })) {
        steps.iter().for_each(|step| declare(printer, &mut function, step, is_own(&steps[0])));
        if let [Step::Map { targets, formula, units }] = steps {
            // All rows have the same coefficients, so the vectors run across the rows.
            printer.repeat_in_vectors("j", *units, |printer| {
                printer.repeat("lane", LANES, |printer| function.map_unit(printer, targets, formula, "j"));
            });
            continue;
        }
        printer.repeat("lane", LANES, |printer| {
            for step in steps {
                let Step::Map { targets, formula, units } = step else {
                    function.step(printer, step);
                    continue;
                };
                let unit = format!("i * {} + j", chunk(*units));
                printer.repeat("i", units / chunk(*units), |printer| {
                    printer.repeat_in_vectors("j", chunk(*units), |printer| {
                        function.map_unit(printer, targets, formula, &unit);
                    });
                });
            }
        });
    }
    printer.close();
}

/// How many of a row's own numbers are moved at once. Compilers turn groups of these sizes into vectors across rows.
fn chunk(len: usize) -> usize {
    [8, 4, 3, 2].into_iter().find(|&size| len.is_multiple_of(size)).unwrap_or(1)
}

fn declare(printer: &mut Printer, function: &mut Function, step: &Step, by_row: bool) {
    let targets = match step {
        Step::Fill { target, .. } | Step::Lookup { target, .. } => std::slice::from_ref(target),
        Step::Map { targets, .. } => targets,
        _ => &[],
    };
    for &target in targets {
        let (len, number) = (function.routine.arrays[target].len, if function.indices[target] { "int" } else { "$T" });
        let (layout, shape) = match (function.layouts[target], chunk(len)) {
            (Layout::View, _) => continue,
            (_, size @ 2..) if by_row => (Layout::Chunks(size), format!("[{}][{LANES}][{size}]", len / size)),
            _ => (Layout::LaneLast, format!("[{len}][{LANES}]")),
        };
        function.layouts[target] = layout;
        if target != function.routine.result() {
            printer.say(&format!("TURACO_ALIGNED {number} $0{shape};"), &[&function.arrays[target]]);
        }
    }
}
