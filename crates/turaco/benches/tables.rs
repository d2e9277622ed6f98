//! Times reading a table into memory and writing it again: `tables SOURCE TARGET COLUMN...`. Prints JSON.

use std::path::Path;
use std::time::Instant;

use turaco::table;

const REPEATS: usize = 5;

fn least_seconds<T>(job: impl Fn() -> turaco::Result<T>) -> turaco::Result<f64> {
    (0..REPEATS).try_fold(f64::INFINITY, |least, _| {
        let start = Instant::now();
        job().map(|_| least.min(start.elapsed().as_secs_f64()))
    })
}

fn main() -> turaco::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [source, target, names @ ..] = &arguments[..] else {
        eprintln!("run this through benches/tables.py");
        return Ok(());
    };
    let (source, target) = (Path::new(source), Path::new(target));
    let read = least_seconds(|| table::read(source, names))?;
    let rows = table::read(source, names)?;
    let write = least_seconds(|| table::write_rows_to(target, names, &[&rows]))?;
    println!("{}", serde_json::json!({ "read": read, "write": write, "sum": rows.values().iter().sum::<f64>() }));
    Ok(())
}
