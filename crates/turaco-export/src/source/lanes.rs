//! A routine as a C function of many rows. Each step is a loop over the rows, which compilers turn into vectors.

use super::function::{Function, Layout};
use super::printer::Printer;
use turaco_model::routine::{ArrayId, GIVEN, Routine, Step};

/// Rows side by side: four of the widest vectors, so that each loop is short and its arrays stay in the first cache.
pub(super) const LANES: usize = 32;
/// Sums that are kept in flight, so that none waits for its own last step.
const CHAINS: usize = 4;

/// A routine with loops over units fills its vectors from one row already.
pub(super) fn is_lanewise(routine: &Routine) -> bool {
    !routine.steps.iter().any(|step| matches!(step, Step::Map { .. } | Step::Sum { .. } | Step::Dense { .. }))
}

pub(super) fn print_lanes(printer: &mut Printer, routine: &Routine, name: &str) {
    printer.gap();
    let head = "static inline void $0_$1_lanes($T (*restrict x)[$2], $T (*restrict y)[$2]) {";
    printer.say(head, &[&printer.prefix.clone(), &name, &LANES]);
    if !routine.arrays_read()[GIVEN] {
        printer.say(printer.dialect.ignore, &[&"x"]);
    }
    let mut function = Function::new(printer, routine);
    function.layouts[GIVEN] = Layout::LaneLast;
    for step in &routine.steps {
        if let Step::Fill { target, .. } | Step::Lookup { target, .. } | Step::Product { target, .. } = *step {
            let (name, len, by_row) = (
                &function.arrays[target],
                routine.arrays[target].len,
                matches!(step, Step::Product { row: Some(_), .. }),
            );
            function.layouts[target] = if by_row { Layout::LaneFirst } else { Layout::LaneLast };
            let [outer, inner] = if by_row { [LANES, len] } else { [len, LANES] };
            if target != routine.result() {
                printer.say("TURACO_ALIGNED $T $0[$1][$2];", &[name, &outer, &inner]);
            }
        }
        match *step {
            Step::Product { target, source, table, row: None } => {
                shared_product(printer, &function, [target, source, table])
            }
            Step::Product { target, source, table, row: Some(row) } => {
                own_products(printer, &function, [target, source, table], row)
            }
            _ => printer.repeat("lane", LANES, |printer| function.step(printer, step)),
        }
    }
    printer.close();
}

/// All rows have the same coefficients, so the vectors run across the rows.
fn shared_product(printer: &mut Printer, function: &Function, arrays: [ArrayId; 3]) {
    let ([units, inputs, _], [target, source, table]) = describe(function, arrays);
    let each = |text: &dyn Fn(usize, usize, &str) -> String| -> Vec<String> {
        let halves = [(0, "lane".to_owned()), (1, format!("lane + {}", LANES / 2))];
        halves.iter().flat_map(|(half, lane)| (0..units).map(move |unit| text(*half, unit, lane))).collect()
    };
    let zeros = each(&|half, unit, _| format!("s{half}_{unit} = 0")).join(", ");
    printer.repeat("lane", LANES / 2, |printer| {
        printer.say("$T $0;", &[&zeros]);
        printer.repeat("i", inputs, |printer| {
            printer.line(
                &each(&|half, unit, lane| {
                    format!("s{half}_{unit} += {table}[i * {units} + {unit}] * {source}[i][{lane}];")
                })
                .join("\n"),
            );
        });
        printer.line(&each(&|half, unit, lane| format!("{target}[{unit}][{lane}] = s{half}_{unit};")).join("\n"));
    });
}

/// Each row has its own coefficients, so the vectors run along those.
fn own_products(printer: &mut Printer, function: &Function, arrays: [ArrayId; 3], row: ArrayId) {
    let (([units, inputs, _], [target, source, table]), row) = (describe(function, arrays), &function.arrays[row]);
    let each = |text: &dyn Fn(usize) -> String| (0..CHAINS).map(text).collect::<Vec<_>>().join("\n");
    printer.line(&format!("for (int lane = 0; lane < {LANES}; lane += {CHAINS}) {{"));
    printer.line(&each(&|chain| {
        format!("const ptrdiff_t at{chain} = (ptrdiff_t){row}[0][lane + {chain}] * {};", inputs * units)
    }));
    printer.say(&each(&|chain| format!("$T s{chain}[{units}] = {{0}};")), &[]);
    printer.repeat("i", inputs, |printer| {
        printer.repeat_in_vectors("j", units, |printer| {
            printer.line(&each(&|chain| {
                format!("s{chain}[j] += {table}[at{chain} + i * {units} + j] * {source}[i][lane + {chain}];")
            }));
        });
    });
    printer.repeat_in_vectors("j", units, |printer| {
        printer.line(&each(&|chain| format!("{target}[lane + {chain}][j] = s{chain}[j];")))
    });
    printer.close();
}

fn describe<'a>(function: &'a Function, arrays: [ArrayId; 3]) -> ([usize; 3], [&'a str; 3]) {
    (arrays.map(|array| function.routine.arrays[array].len), arrays.map(|array| function.arrays[array].as_str()))
}
