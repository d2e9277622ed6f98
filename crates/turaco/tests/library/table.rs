//! Tables as people save them.

use std::fs;
use std::path::Path;
use std::sync::Mutex;

use proptest::prelude::*;
use turaco_core::{Monitor, Rows};
use turaco_table::{Cells, Column, Labelled};

const CLEAN: [f64; 6] = [1000.5, 0.001, 3000.0, -0.02, 1234567.25, 1e-7];

fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| name.to_string()).collect()
}

fn read(content: impl AsRef<[u8]>, columns: &[&str]) -> Result<Vec<f64>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, content).unwrap();
    turaco_table::read(file.path(), &names(columns)).map(Rows::into_values).map_err(|error| error.to_string())
}

#[derive(Default)]
pub struct Notes(Mutex<String>);

impl Notes {
    pub fn text(&self) -> String {
        self.0.lock().unwrap().clone()
    }
}

impl Monitor for Notes {
    fn note(&self, text: &str) {
        *self.0.lock().unwrap() += text;
    }
}

#[test]
fn saved_forms_give_the_clean_result() {
    let forms = [
        "x,v[0]\n1000.5,0.001\n3000,-0.02\n1234567.25,1e-7\n",
        "x\tv[0]\r\n1000.5\t0.001\r\n3000\t-0.02\r\n1234567.25\t1e-7",
        "x,v[0]\r1000.5,0.001\r3000,-0.02\r1234567.25,1e-7\r",
        "x;v[0]\n1000,5;0,001\n3000;-0,02\n1234567,25;1,0E-07\n",
        "x\tv[0]\n1.000,5\t0,001\n3000\t-0,02\n1.234.567,25\t1e-7\n",
        "x;v[0]\n1000.5;0.001\n3000;-0.02\n1234567.25;1e-7\n",
        "x,v[0]\n\"1000,5\",\"0,001\"\n3000,\"-0,02\"\n\"1234567,25\",1e-7\n",
        "\u{feff}\" X \", V_0 \n 1000.5 , \"0.001\"\n+3000.,-.02\n\"1,234,567.25\",1E-07\n",
        "sep=;\nRuns of \"x, 2nd try\n\nauthor;x\nv_0;x;\n0.001;1000.5;\n;;\n  \n-0.02;3000;\n1e-7;1234567.25;\n;;\n",
        ",note,x,v[0]\n0,\"two\nlines, \"\"quoted\"\"\",1000.5,0.001\n1,5\" pipe,3000,-0.02\n2,,1234567.25,1e-7\n",
        "x and v[0] of 3\n\n#  x   v[0] \r\n 1000.5  0.001\r\n\r\n   3000 -0.02  \r\n1234567.25 1e-7 ",
        "X (m),V_0 [m/s]\n1000.5,0.001\n3000,-0.02\n1234567.25,1e-7\n",
        "# x,v[0]\n1000.5,0.001\n# x,v[0]\n3000,-0.02\n1234567.25,1e-7\n\n\n",
    ];
    for form in forms {
        assert_eq!(read(form, &["x", "v[0]"]).as_deref(), Ok(&CLEAN[..]), "{form}");
    }
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16: Vec<u8> = format!("\u{feff}{}", forms[1]).encode_utf16().flat_map(order).collect();
        assert_eq!(read(utf16, &["x", "v[0]"]).as_deref(), Ok(&CLEAN[..]));
    }
    assert_eq!(read(b"x,unit \xb0C\n1,caf\xe9\n", &["x"]), Ok(vec![1.0]));
    assert_eq!(read("x\n0,5\n\n1,250\n", &["x"]), Ok(vec![0.5, 1.25]));
    assert_eq!(read("x,y\n", &["x"]), Ok(vec![]));
}

#[test]
fn columns_without_a_header_go_by_their_places() {
    for form in ["a 1.5 2\nb  3 4\n", "Runs\n0,1.5,2\n0,3,4\n", "0;1,5;2;\r\n0;3;4;\r\n", "0\t1.5\t2\n0\t3\t4"] {
        assert_eq!(read(form, &["column3", "column2"]), Ok(vec![2.0, 1.5, 4.0, 3.0]), "{form}");
    }
    for form in ["b,a\n1,2\n3,4\n", "b a\n1 2\n3 4\n"] {
        assert!(read(form, &["column1", "column2"]).unwrap_err().contains("no columns `column1`"), "{form}");
    }
}

#[test]
fn faults_are_named_with_their_place() {
    let faults = [
        ("x,y\n1,2\n\n3,abc\n", "row 2 (line 4), column `y`: `abc` is not a number"),
        ("title\r\nx,y\r\n1,2\r\n,4\r\n", "row 2 (line 4), column `x`: the value is missing"),
        ("x,y\n1,inf\n", "row 1 (line 2), column `y`: the value is infinite"),
        ("x,y\n1\n", "row 1 (line 2), column `y`: the value is missing"),
        ("x,y\n1,5,2,5\n", "row 1 (line 2): it has more cells than the header's 2"),
        ("x,y\n\"1\"2,3\n", "is not a number"),
        ("x,y\n1,2\n\"3,4\n5,6\n", "row 2 (line 3): a quote is never closed"),
        ("x;y\n1.234;0,5\n", "column `x`: `1.234` may be 1234"),
        ("x,y\n\"1,234\",0.5\n", "column `x`: `1,234` may be 1234"),
        ("report\nx,z\n1,2\n", "there is no column `y`; the columns are `x`, `z`"),
        ("x,y,x\n1,2,3\n", "columns 1 and 3 are both `x`"),
        ("x|y\n1|2\n", "Separate the columns with commas"),
        ("x y\n1 2\n3\n", "row 2 (line 3): it lacks a cell"),
        ("1,2\n3,4\n", "there is no header row"),
        ("", "it is empty"),
        ("PK\u{3}\u{4}\u{14}\0", "workbook"),
        ("x\0,\0y\0\n\0", "UTF-16 with a byte order mark"),
        ("PAR1 and no more", "cut, corrupt"),
    ];
    for (content, cause) in faults {
        let message = read(content, &["x", "y"]).unwrap_err();
        assert!(message.contains(cause), "{content:?} gave: {message}");
    }
}

#[test]
fn rows_and_lines_are_counted_across_blocks() {
    for (cell, lines_a_row, end) in [("plain", 1, "\r\n"), ("\"two\nlines\"", 2, "\n"), ("plain", 1, "\r")] {
        let rows = (0..200_000).map(|row| format!("{row},{cell},0.5{end}"));
        let content = format!("x,note,y{end}{}", rows.collect::<String>());
        assert!(read(&content, &["x"]).unwrap().into_iter().eq((0..200_000).map(f64::from)));
        let message = read(content + "1,,oops\n", &["x", "y"]).unwrap_err();
        assert!(message.contains(&format!("row 200001 (line {})", 200_000 * lines_a_row + 2)), "{message}");
    }
}

#[test]
fn an_endless_line_is_refused() {
    assert!(read(format!("x\n\"{}", "1".repeat(17 << 20)), &["x"]).unwrap_err().contains("line 2 is over 16 MiB"));
}

#[test]
fn a_row_with_a_gap_is_named_and_left_out() {
    let (file, notes) = (tempfile::NamedTempFile::new().unwrap(), Notes::default());
    let rows = (1..=15).map(|row| if row == 12 { "12,NaN\n".into() } else { format!("{row},{}\n", 2 * row) });
    fs::write(&file, format!("x,y\n{}", rows.collect::<String>())).unwrap();
    let program = turaco_front::parse("fun (x) { y = x; return y; }").unwrap();
    let labelled = Labelled::read(&[file.path()], &program, &notes).unwrap();
    assert_eq!((labelled.inputs.len(), labelled.left_out), (14, 1));
    assert!(labelled.inputs.column(0).zip(labelled.outputs.column(0)).all(|(x, y)| y == 2.0 * x));
    assert!(notes.text().contains("row 12 (line 13), column `y`"), "{}", notes.text());
}

#[test]
fn text_is_never_written_as_a_formula() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let texts = ["=1+1", "@a", " +b", "-c,\"d\"", "plain"];
    let columns = [Column::Text("=name".into()), Column::Number("-y".into())];
    let numbers = Rows::from_values(vec![-1.0, f64::NAN, 0.1, 1e300, 0.0], 1);
    turaco_table::write(file.path(), &columns, |writer| {
        writer.write(5, &[Cells::Text(&|row| texts[row]), Cells::Numbers(&numbers)])
    })
    .unwrap();
    let expected = "'=name,'-y\n'=1+1,-1.0\n'@a,\n' +b,0.1\n\"'-c,\"\"d\"\"\",1e+300\nplain,0.0\n";
    assert_eq!(fs::read_to_string(&file).unwrap(), expected);
}

#[test]
fn parquet_streams_across_row_groups() {
    let folder = tempfile::tempdir().unwrap();
    let (path, names) = (folder.path().join("rows.PARQUET"), names(&["a", "b"]));
    let rows = Rows::from_values((0..600_000).map(f64::from).collect(), 2);
    let columns: Vec<Column> = Column::numbers(names.clone()).collect();
    turaco_table::write(&path, &columns, |writer| {
        (0..3).try_for_each(|_| writer.write(rows.len(), &[Cells::Numbers(&rows)]))
    })
    .unwrap();
    assert!(fs::read(&path).unwrap().starts_with(b"PAR1"));
    assert!(turaco_table::read(&path, &names).unwrap().values() == rows.values().repeat(3));
}

#[test]
fn a_parquet_null_keeps_its_row() {
    let folder = tempfile::tempdir().unwrap();
    let (path, names) = (folder.path().join("rows.parquet"), names(&["x"]));
    turaco_table::write_rows_to(&path, &names, &[&Rows::from_values(vec![1.0, f64::NAN, 3.0], 1)]).unwrap();
    assert!(
        turaco_table::read(&path, &names).unwrap_err().to_string().contains("row 2, column `x`: the value is missing")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let error =
        turaco_table::write_rows_to(Path::new("/dev/full"), &names(&["x"]), &[&Rows::filled(3, 1, 1.0)]).unwrap_err();
    assert!(error.to_string().contains("No space left"), "{error}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn numbers_come_back_bit_for_bit(bits in prop::collection::vec(any::<u64>(), 0..200), extension in "csv|tsv|parquet") {
        let values = bits.into_iter().map(f64::from_bits).filter(|value| value.is_finite()).chain([-0.0, 5e-324, 1.234]);
        let (rows, folder) = (Rows::from_values(values.collect(), 1), tempfile::tempdir().unwrap());
        let (path, names) = (folder.path().join("rows").with_extension(extension), names(&["=a, \"b\""]));
        turaco_table::write_rows_to(&path, &names, &[&rows]).unwrap();
        let back = turaco_table::read(&path, &names).unwrap();
        prop_assert!(back.column(0).map(f64::to_bits).eq(rows.column(0).map(f64::to_bits)));
    }

    #[test]
    fn any_text_is_read_or_refused(body in "[-0-9.,;e\"\t\r\n xy#é]{0,80}", separator in "[,;\t]") {
        match read(format!("x{separator}y\n{body}"), &["x", "y"]) {
            Ok(values) => prop_assert!(values.len() % 2 == 0 && values.iter().all(|value| value.is_finite())),
            Err(message) => prop_assert!(message.contains("(line "), "{}", message),
        }
    }
}
