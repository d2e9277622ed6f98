//! Times reading a table into memory and writing it again: `tables SOURCE TARGET COLUMN...`. Prints JSON.

use std::path::Path;

#[path = "shared/timing.rs"]
mod timing;
use timing::least_seconds;

fn main() -> turaco_core::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [source, target, names @ ..] = &arguments[..] else {
        eprintln!("run this through benches/tables.py");
        return Ok(());
    };
    let (source, target) = (Path::new(source), Path::new(target));
    let rows = turaco_table::read(source, names)?;
    turaco_table::write_rows_to(target, names, &[&rows])?;
    let read = least_seconds(|| turaco_table::read(source, names));
    let write = least_seconds(|| turaco_table::write_rows_to(target, names, &[&rows]));
    println!("{}", serde_json::json!({ "read": read, "write": write, "sum": rows.values().iter().sum::<f64>() }));
    Ok(())
}
