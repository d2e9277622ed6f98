//! A table of numbers in memory.

/// Rows of equal width, stored one after another.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rows {
    values: Vec<f64>,
    width: usize,
    /// Kept apart from `values` so that rows of width zero can be counted.
    len: usize,
}

impl Rows {
    /// No rows yet.
    pub fn new(width: usize) -> Self {
        Self::filled(0, width, 0.0)
    }

    /// `len` rows, with `value` in every cell.
    pub fn filled(len: usize, width: usize, value: f64) -> Self {
        let values = vec![value; len * width];
        #[cfg(target_os = "linux")]
        ask_for_huge_pages(&values);
        Self { values, width, len }
    }

    /// # Panics
    /// If `values` does not hold a whole number of rows.
    pub fn from_values(values: Vec<f64>, width: usize) -> Self {
        assert!(values.len().is_multiple_of(width), "{} values do not fill rows of {width}", values.len());
        Self { len: values.len().checked_div(width).unwrap_or(0), values, width }
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of columns.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    /// Every cell, row after row.
    #[inline]
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// As [`Rows::values`], for writing.
    #[inline]
    pub fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// As [`Rows::values`], without a copy.
    pub fn into_values(self) -> Vec<f64> {
        self.values
    }

    /// Panics past the last row.
    #[inline]
    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.width..][..self.width]
    }

    /// As [`Rows::row`], for writing.
    #[inline]
    pub fn row_mut(&mut self, index: usize) -> &mut [f64] {
        &mut self.values[index * self.width..][..self.width]
    }

    /// Each row in turn.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        (0..self.len).map(|index| self.row(index))
    }

    /// One column's values, from the first row to the last.
    #[inline]
    pub fn column(&self, index: usize) -> impl ExactSizeIterator<Item = f64> + Clone {
        self.iter().map(move |row| row[index])
    }

    /// # Panics
    /// If the row has another width.
    #[inline]
    pub fn push(&mut self, row: &[f64]) {
        assert_eq!(row.len(), self.width);
        self.values.extend_from_slice(row);
        self.len += 1;
    }

    /// Adds rows of the same width.
    pub fn append(&mut self, other: &Self) {
        assert!(other.is_empty() || other.width == self.width);
        let needed = self.values.len() + other.values.len();
        if needed > self.values.capacity() {
            // Grown by hand, so that a large table gets huge pages.
            let mut grown = Self::filled(needed.max(2 * self.values.capacity()), 1, 0.0).values;
            grown.clear();
            grown.extend_from_slice(&self.values);
            self.values = grown;
        }
        self.values.extend_from_slice(&other.values);
        self.len += other.len;
    }

    /// The given rows, in the given order.
    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        let mut selected = Self::new(self.width);
        indices.into_iter().for_each(|index| selected.push(self.row(index)));
        selected
    }

    /// The given columns of every row, in the given order.
    pub fn select_columns(&self, columns: &[usize]) -> Self {
        let values = self.iter().flat_map(|row| columns.iter().map(|&column| row[column])).collect();
        Self { values, width: columns.len(), len: self.len }
    }
}

/// Zeros are not touched until they are written, and a fault for every 4 kB then costs as much as a cheap program does.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(values: &[f64]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = values.as_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let length = size_of_val(values).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies within the slice, and this advice changes no contents. It may be refused harmlessly.
        unsafe { libc::madvise(start.add(skipped).cast_mut().cast(), length, libc::MADV_HUGEPAGE) };
    }
}

/// The least and the greatest value, passing over NaN.
pub fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
}
