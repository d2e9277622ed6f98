//! The header of a C export, and the function that takes the place of the original.

use super::batch;
use super::introduction::print_introduction;
use super::naming::Naming;
use super::printer::Printer;
use crate::interval::Parts;
use crate::options::Language;
use turaco_core::Problem;
use turaco_core::program::{CScalar, CSignature, CType};
use turaco_model::Model;
use turaco_model::routine::Precision;

pub(crate) fn header(model: &Model, parts: Parts, precision: Precision, naming: &Naming) -> String {
    let mut printer = Printer::new(Language::C, precision, &naming.prefix);
    print_introduction(&mut printer, model, parts, naming);
    let (lowered, interval) = parts;
    let declare = |head: &str, name: &str| format!("{};", printer.fill(head, &[&name]).trim_end_matches(" {"));
    let mut declarations = vec![declare(printer.dialect.entry, &naming.core), declare(batch::HEAD, &naming.prefix)];
    let gradient = printer.dialect.loops.as_ref().filter(|_| lowered.gradients.is_some());
    declarations.extend(gradient.map(|loops| declare(loops.gradient_entry, &format!("{}_gradient", naming.prefix))));
    let interval = printer.dialect.loops.as_ref().filter(|_| interval.is_some());
    declarations.extend(interval.map(|loops| declare(loops.interval_entry, &format!("{}_interval", naming.prefix))));
    let original = model.problem.c_signature.as_ref();
    declarations.extend(
        original.filter(|own| !own.is_static).map(|own| format!("{};", own.prototype(&format!("{}_fast", own.name)))),
    );

    let guard = format!("{}_SURROGATE_H", naming.prefix.to_uppercase());
    printer.gap();
    printer.line(&format!(
        "#ifndef {guard}\n#define {guard}\n\n#include <stddef.h>\n\n#ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n"
    ));
    printer.line(&declarations.join("\n"));
    if let Some(original) = original.filter(|original| original.is_static) {
        printer.gap();
        printer.comment(&format!("{} is static, so include this header after it, in its own file.", original.name));
        print_replacement(&mut printer, original, "static inline ", &naming.core);
    }
    printer.line("\n#ifdef __cplusplus\n}\n#endif\n\n#endif");
    printer.text
}

/// The replacement of a function that other files can call.
pub(super) fn print_fast(printer: &mut Printer, problem: &Problem, core: &str) {
    let Some(original) = problem.c_signature.as_ref().filter(|original| !original.is_static) else { return };
    let guard = format!("{}_ALONE", printer.prefix.to_uppercase());
    printer.gap();
    printer.comment(&format!("Define {guard} to link this file without {}.", original.name));
    printer.line(&format!("#ifndef {guard}\n{};\n\n", original.prototype(&original.name)));
    print_replacement(printer, original, "", core);
    printer.line("#endif");
}

fn print_replacement(printer: &mut Printer, original: &CSignature, linkage: &str, core: &str) {
    let [x, y] = ["x", "y"].map(|array| format!("{}_{array}", printer.prefix));
    // A parameter must not hide what the body calls.
    let mut own = original.clone();
    own.parameters
        .iter_mut()
        .filter(|each| [core, &x, &y, &original.name].contains(&each.name.as_str()))
        .for_each(|each| each.name += "_");
    let (inputs, outputs) = (own.inputs(), own.outputs());
    printer.line(&format!("{linkage}{} {{", own.prototype(&format!("{}_fast", own.name))));
    let values = inputs.iter().map(|input| printer.fill("($T)$0", &[&input.place.as_deref().unwrap_or_default()]));
    printer.say("const $T $0[$1] = {$2};", &[&x, &inputs.len(), &values.collect::<Vec<_>>().join(", ")]);
    printer.say(printer.dialect.array, &[&y, &outputs.len()]);
    let arguments: Vec<&str> = own.parameters.iter().map(|parameter| parameter.name.as_str()).collect();
    let call = format!("{}({});", own.name, arguments.join(", "));
    printer.when(&format!("{core}({x}, {y}) != 0"), |printer| {
        printer.line(&if own.result.is_some() { format!("return {call}") } else { format!("{call}\nreturn;") });
    });
    for (index, CScalar { place, ty, .. }) in outputs.iter().enumerate().rev() {
        let value = match (ty, format!("{y}[{index}]")) {
            (CType::Bool, value) => format!("{value} > 0.5"),
            (ty, value) if ty.is_integer() => format!("({ty})({value} + ({value} < 0 ? -0.5 : 0.5))"),
            (ty, value) => format!("({ty}){value}"),
        };
        printer.line(&place.as_ref().map_or_else(|| format!("return {value};"), |place| format!("{place} = {value};")));
    }
    printer.close();
}
