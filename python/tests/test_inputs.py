"""Whatever holds the rows gives the same result, or an error that names the cause."""

import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import turaco

PROGRAM = turaco.parse("fun (x in [0, 9], v[2] in [0, 9]) { y = x + 10 * v[0] + 100 * v[1]; return y; }")
ROWS = np.array([[1.0, 2, 3], [4, 5, 6]])
NAMED = {"V_1": [3, 6], "note": ["a", "b"], "x": [1, 4], "v[0]": [2.0, 5.0]}

FORMS = {
    **{kind: ROWS.astype(kind) for kind in ("float16", "float32", "float64", "longdouble", "int8", ">f8", "object")},
    "list": ROWS.tolist(),
    "column order": np.asfortranarray(ROWS),
    "strided": np.repeat(ROWS, 2, axis=1)[:, ::2],
    "unaligned": np.frombuffer(b"." + ROWS.tobytes(), offset=1).reshape(2, 3),
    "masked": np.ma.array(ROWS),
    "mapping": NAMED,
    "pandas": pd.DataFrame(NAMED, index=[7, 3]),
    "pandas nullable": pd.DataFrame(NAMED).convert_dtypes(),
    "pandas unnamed": pd.DataFrame(ROWS),
    "polars": pl.DataFrame(NAMED),
    "arrow": pa.table(NAMED),
    "records": pd.DataFrame(NAMED).to_records(),
}


@pytest.fixture(scope="module")
def linear():
    return PROGRAM.fit(budget=20)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(form, linear):
    assert PROGRAM(FORMS[form]).tolist() == [[321], [654]]
    assert np.array_equal(linear.predict(FORMS[form]), linear.predict(ROWS))


def test_shapes(linear):
    for row in ([1, 2, 3], ROWS[0], {"x": 1, "v_0": 2, "v_1": 3}, pd.DataFrame(NAMED).iloc[0]):
        assert PROGRAM(row).tolist() == [321]
        assert (linear(row).shape, linear.gradient(row).shape) == ((1,), (1, 3))
    assert (PROGRAM([]).shape, linear(ROWS[:0]).shape, linear.gradient(ROWS).shape) == ((0, 1), (0, 1), (2, 1, 3))
    assert turaco.parse("fun (x) { return 2 * x; }")([1, 2, 3]).tolist() == [[2], [4], [6]]
    assert PROGRAM({"x": [1, 2], "v_0": 0, "v_1": 1}).tolist() == [[101], [102]]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (np.zeros((2, 4)), r"shape \(2, 4\) does not have a column for each of: x, v\[0\], v\[1\]"),
        (np.zeros(6), r"shape \(6,\)"),
        (np.zeros((1, 1, 3)), r"shape \(1, 1, 3\)"),
        (ROWS * 1j, "complex"),
        ([[1, 2, 3], [4]], "cannot read the rows"),
        (pd.DataFrame({"x": [1], "w": [2], "v_0": [1]}), r"no column `v\[1\]`"),
        (pl.DataFrame({**NAMED, "x": ["a", "b"]}), "cannot read column `x`"),
        ({**NAMED, "x": [1, 2, 3]}, "equally long"),
    ],
)
def test_wrong_rows_are_named(rows, cause, linear):
    for call in (PROGRAM, linear.predict, linear.gradient, linear.flags):
        with pytest.raises(turaco.DataError, match=cause):
            call(rows)


def test_a_missing_value_is_flagged(linear):
    gap = {**NAMED, "x": [1, None]}
    for rows in (pl.DataFrame(gap), pd.DataFrame(gap).convert_dtypes(), np.ma.masked_equal(ROWS, 4)):
        assert linear.flags(rows).tolist() == ["", "outside-domain"]
        assert np.isnan(linear.predict(rows)[:, 0]).tolist() == [False, True]


POLARS_TYPES = [
    pl.Int8,
    pl.UInt8,
    pl.Int16,
    pl.UInt32,
    pl.Int64,
    pl.UInt64,
    pl.Float32,
    pl.Decimal(9, 2),
    pl.Decimal(30, 5),
]


def run_table(command, file):
    """What the command reads from a table's column `x`, which polars and pandas must then read back alike."""
    with open("same.t", "w") as source:
        source.write("fun (x) { y = x; return y; }")
    command(f"run same.t --inputs {file} -o y.parquet")
    assert pl.read_parquet("y.parquet")["y"].to_list() == pd.read_parquet("y.parquet")["y"].tolist()
    return pl.read_parquet("y.parquet")["y"].to_list()


@pytest.mark.parametrize("kind", POLARS_TYPES, ids=str)
def test_parquet_from_polars(kind, command):
    values = [0, 100, 2**32 - 1 if kind == pl.UInt32 else 2**63 if kind == pl.UInt64 else 1]
    pl.DataFrame({"x": pl.Series(values, dtype=pl.UInt64).cast(kind)}).write_parquet("x.parquet")
    assert run_table(command, "x.parquet") == values


@pytest.mark.parametrize(
    ("kind", "compression"),
    [("float16", "snappy"), ("float32", "gzip"), ("Float64", None), ("category", "lz4"), ("decimal", "zstd")],
)
def test_parquet_from_pandas(kind, compression, command):
    column = pd.Series([-1.25, 300.5], index=[5, 2])
    column = column.map(decimal.Decimal) if kind == "decimal" else column.astype(kind)
    pd.DataFrame({"when": pd.Timestamp(0), "X": column}).to_parquet("x.parquet", compression=compression)
    assert run_table(command, "x.parquet") == [-1.25, 300.5]


def test_csv_from_pandas(command):
    values = np.random.default_rng(0).normal(size=200) * 10.0 ** np.arange(-100, 100)
    for options in ({}, {"sep": ";", "decimal": ",", "encoding": "utf-8-sig"}, {"sep": "\t", "encoding": "utf-16"}):
        pd.DataFrame({"x": values}).to_csv("x.csv", **options)
        assert run_table(command, "x.csv") == values.tolist()
