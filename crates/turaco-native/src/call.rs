//! The half of a worker that knows the function: the C that `worker.c` declares.
//!
//! It shares a translation unit with the user's file, so it includes no header and every name begins with `turaco_`.

use std::fmt::Write;

use turaco_core::program::{CPassing, CSignature};

/// Spare scalars after each pointer's own, which show whether the function reaches past them.
const SLACK: usize = 1024;

/// `unit` declares the function, unless it is a library's, which the worker looks up.
pub fn source(unit: &str, signature: &CSignature, is_library: bool) -> String {
    let (mut storage, mut blocks, mut arguments) = (String::new(), Vec::new(), Vec::new());
    let (mut loads, mut stores, mut guards, mut sinks) = (String::new(), String::new(), String::new(), String::new());
    let (mut inputs, mut outputs) = (0, usize::from(signature.result.is_some()));
    for (index, parameter) in signature.parameters.iter().enumerate() {
        let (ty, count, name) = (parameter.ty, parameter.count(), format!("turaco_{index}"));
        let each = format!("for (turaco_k = 0; turaco_k < {count}; turaco_k++)");
        if parameter.passing == CPassing::Value {
            arguments.push(format!("({ty})turaco_x[{inputs}]"));
        } else {
            let _ = writeln!(storage, "static {ty} {name}[{count} + {SLACK}];");
            blocks.push(format!("{{(unsigned char *)({name} + {count}), {SLACK} * sizeof({ty}), {index}}}, "));
            arguments.push(format!("(void *){name}"));
        }
        if parameter.passing == CPassing::Pointer {
            let _ = writeln!(guards, "    {each} turaco_fill(&{name}[turaco_k], sizeof({ty}), turaco_byte);");
            let _ = writeln!(stores, "    {each} turaco_y[{outputs} + turaco_k] = (double){name}[turaco_k];");
            let _ = writeln!(
                sinks,
                "    {each} if (turaco_is_unwritten(&{name}[turaco_k], sizeof({ty}), turaco_byte)) \
                 turaco_y[{outputs} + turaco_k] = turaco_nan;"
            );
            outputs += count;
            continue;
        }
        let x = format!("turaco_x[{inputs} + turaco_k]");
        let is_valid = match ty.is_integer() {
            true => format!("{x} > -9e15 && {x} < 9e15 && (double)({ty})(long long){x} == {x}"),
            false => format!("turaco_is_number({x})"),
        };
        let _ = writeln!(guards, "    {each} if (!({is_valid})) return 0;");
        if parameter.passing == CPassing::ConstPointer {
            let _ = writeln!(loads, "    {each} {name}[turaco_k] = ({ty}){x};");
        }
        inputs += count;
    }
    // The compiler checks the declaration against the user's, and it gives an `inline` function a body to call.
    let (declaration, callee) = match is_library {
        true => (format!("typedef {};", signature.prototype("turaco_type")), "((turaco_type *)turaco_symbol)"),
        false => (format!("extern {};", signature.prototype(&signature.name)), &*signature.name),
    };
    let result = if signature.result.is_some() { "turaco_y[0] = (double)" } else { "" };
    format!(
        "{unit}
{SHARED}
{declaration}
{storage}
const long turaco_inputs = {inputs}, turaco_outputs = {outputs};
const struct turaco_slack turaco_slacks[] = {{{blocks}{{0, 0, 0}}}};

static void turaco_call(const double *turaco_x, double *turaco_y) {{
    long turaco_k;
{loads}    {result}{callee}({arguments});
{stores}}}

int turaco_label(const double *turaco_x, double *turaco_y, int turaco_byte, double turaco_nan) {{
    long turaco_k;
{guards}    turaco_call(turaco_x, turaco_y);
{sinks}    return 1;
}}

void turaco_run(long turaco_rows, const double *turaco_x, double *turaco_y) {{
    for (; turaco_rows > 0; turaco_rows--, turaco_x += {inputs}, turaco_y += {outputs}) turaco_call(turaco_x, turaco_y);
}}
",
        blocks = blocks.concat(),
        arguments = arguments.join(", "),
    )
}

/// An output that still holds the bytes that it was filled with was not written, unless they are zeros.
const SHARED: &str = "\
struct turaco_slack { unsigned char *turaco_start; long turaco_bytes, turaco_parameter; };
extern void *turaco_symbol;
#define turaco_is_number(turaco_value) !__builtin_isnan(turaco_value)
#define turaco_fill(turaco_place, turaco_size, turaco_byte) __builtin_memset(turaco_place, turaco_byte, turaco_size)
static int turaco_is_unwritten(const void *turaco_place, long turaco_size, int turaco_byte) {
    while (turaco_size > 0 && ((const unsigned char *)turaco_place)[turaco_size - 1] == turaco_byte) turaco_size--;
    return turaco_size == 0 && turaco_byte != 0;
}";
