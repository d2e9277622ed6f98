//! One Parquet column of numbers or text, as `f64`.

use parquet::basic::{ConvertedType, LogicalType};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::schema::types::ColumnDescriptor;

/// What a column's stored values stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Plain,
    Unsigned,
    /// A whole number of units of ten to the minus this.
    Decimal(i32),
    Half,
    Text,
}

pub(super) enum Failure {
    File(ParquetError),
    Cell { row: usize, cause: String },
}

impl Meaning {
    /// Nothing for dates, lists and the like.
    pub(super) fn of(column: &ColumnDescriptor) -> Option<Self> {
        use ConvertedType::*;
        match (column.logical_type_ref(), column.converted_type()) {
            _ if column.max_rep_level() > 0 => None,
            (Some(LogicalType::Float16), _) => Some(Self::Half),
            (Some(LogicalType::Integer(integer)), _) => {
                Some(if integer.is_signed { Self::Plain } else { Self::Unsigned })
            }
            (Some(LogicalType::Decimal(_)), _) | (_, DECIMAL) => Some(Self::Decimal(column.type_scale())),
            (Some(LogicalType::String), _) | (_, UTF8) => Some(Self::Text),
            (None, UINT_8 | UINT_16 | UINT_32 | UINT_64) => Some(Self::Unsigned),
            (None | Some(LogicalType::Unknown), NONE | INT_8 | INT_16 | INT_32 | INT_64) => Some(Self::Plain),
            _ => None,
        }
    }

    fn integer(self, signed: i64, unsigned: u64) -> Result<f64, String> {
        match self {
            Self::Unsigned => Ok(unsigned as f64),
            Self::Decimal(scale) => decimal(signed.into(), scale),
            Self::Plain | Self::Half | Self::Text => Ok(signed as f64),
        }
    }

    fn bytes(self, bytes: &[u8]) -> Result<f64, String> {
        match (self, bytes) {
            (Self::Half, &[low, high]) => Ok(half::f16::from_le_bytes([low, high]).to_f64()),
            // Big-endian two's complement, of any length.
            (Self::Decimal(scale), [first, rest @ ..]) => {
                let push = |sum: i128, &byte: &u8| sum.checked_mul(256)?.checked_add(byte.into());
                decimal(
                    rest.iter().try_fold(i128::from(*first as i8), push).ok_or("the decimal has over 38 digits")?,
                    scale,
                )
            }
            _ => Err("it holds raw bytes, such as a 128-bit integer; cast the column to Float64".into()),
        }
    }
}

/// Goes through text, which rounds once, and so gives what the same number in a CSV file gives.
fn decimal(units: i128, scale: i32) -> Result<f64, String> {
    format!("{units}e{}", -i64::from(scale)).parse().map_err(|_| "the decimal cannot be read".into())
}

/// The next `rows` values, with NaN for a null. `text` gives the value of a cell of text, from its row and its bytes.
pub(super) fn read(
    reader: &mut ColumnReader,
    column: &ColumnDescriptor,
    meaning: Meaning,
    rows: usize,
    mut text: impl FnMut(usize, &[u8]) -> Result<f64, String>,
) -> Result<Vec<f64>, Failure> {
    let mut bytes = |row, bytes: &[u8]| if meaning == Meaning::Text { text(row, bytes) } else { meaning.bytes(bytes) };
    let present = column.max_def_level();
    match reader {
        ColumnReader::BoolColumnReader(reader) => convert(reader, present, rows, |_, &value| Ok(f64::from(value))),
        ColumnReader::Int32ColumnReader(reader) => {
            convert(reader, present, rows, |_, &value| meaning.integer(value.into(), value.cast_unsigned().into()))
        }
        ColumnReader::Int64ColumnReader(reader) => {
            convert(reader, present, rows, |_, &value| meaning.integer(value, value.cast_unsigned()))
        }
        ColumnReader::Int96ColumnReader(reader) => {
            convert(reader, present, rows, |_, _| Err("it holds a time, not a number".into()))
        }
        ColumnReader::FloatColumnReader(reader) => convert(reader, present, rows, |_, &value| Ok(value.into())),
        ColumnReader::DoubleColumnReader(reader) => convert(reader, present, rows, |_, &value| Ok(value)),
        ColumnReader::ByteArrayColumnReader(reader) => {
            convert(reader, present, rows, |row, value| bytes(row, value.data()))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            convert(reader, present, rows, |row, value| bytes(row, value.data()))
        }
    }
}

/// `present` is the definition level of a value that is not null.
fn convert<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    present: i16,
    rows: usize,
    mut number: impl FnMut(usize, &T::T) -> Result<f64, String>,
) -> Result<Vec<f64>, Failure> {
    let (mut levels, mut stored) = (Vec::new(), Vec::with_capacity(rows));
    let (records, ..) = reader.read_records(rows, Some(&mut levels), None, &mut stored).map_err(Failure::File)?;
    if records < rows {
        return Err(Failure::File(ParquetError::EOF("a column has fewer rows than the file declares".into())));
    }
    let (mut stored, mut values) = (stored.iter(), vec![f64::NAN; rows]);
    let has_nulls = stored.len() < rows;
    for (row, value) in values.iter_mut().enumerate() {
        if (!has_nulls || levels.get(row) == Some(&present))
            && let Some(stored) = stored.next()
        {
            *value = number(row, stored).map_err(|cause| Failure::Cell { row, cause })?;
        }
    }
    Ok(values)
}
