//! Small matrix products on tiles held in registers, with room for the steps before and after them.
//!
//! A library's product would pack its operands and pass over memory again for each activation, which at these sizes
//! costs as much as the product.

use pulp::Simd;

/// A kind of number that fills the vector registers of `S`.
pub(crate) trait Lane<S: Simd>: Copy {
    type Vector: Copy;

    fn splat(self, simd: S) -> Self::Vector;
    fn mul_add(simd: S, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
}

macro_rules! lane {
    ($number:ty, $vector:ident, $splat:ident, $mul_add:ident) => {
        impl<S: Simd> Lane<S> for $number {
            type Vector = S::$vector;

            #[inline(always)]
            fn splat(self, simd: S) -> S::$vector {
                simd.$splat(self)
            }

            #[inline(always)]
            fn mul_add(simd: S, a: S::$vector, b: S::$vector, c: S::$vector) -> S::$vector {
                simd.$mul_add(a, b, c)
            }
        }
    };
}

lane!(f32, f32s, splat_f32s, mul_add_e_f32s);
lane!(f64, f64s, splat_f64s, mul_add_e_f64s);

/// `sums[r][v] += rows[r][at] * vectors[v]`
///
/// These are plain loops, since `array::from_fn` is not sure to be inlined, and a call here spills every sum.
#[inline(always)]
fn add_outer<S: Simd, T: Lane<S>, const R: usize, const V: usize>(
    simd: S,
    sums: &mut [[T::Vector; V]; R],
    rows: &[&[T]; R],
    at: usize,
    vectors: [T::Vector; V],
) {
    for r in 0..R {
        let factor = rows[r][at].splat(simd);
        for v in 0..V {
            sums[r][v] = T::mul_add(simd, factor, vectors[v], sums[r][v]);
        }
    }
}

/// A view of a matrix of single numbers, with the distance between neighbours along each axis.
#[derive(Clone, Copy)]
pub(crate) struct Factors<'a, T> {
    pub values: &'a [T],
    pub by_target: usize,
    pub by_source: usize,
}

impl<'a, T> Factors<'a, T> {
    /// A row of `width` for each target.
    #[inline(always)]
    pub fn rows(values: &'a [T], width: usize) -> Self {
        Self { values, by_target: width, by_source: 1 }
    }

    /// A row of `width` for each source.
    #[inline(always)]
    pub fn columns(values: &'a [T], width: usize) -> Self {
        Self { values, by_target: 1, by_source: width }
    }
}

/// `target[i] = finish(start(i, target[i]) + Σ_k factors[i][k] * source[k], target[i])`, up to six `i` at a time.
///
/// Each sum runs in the order of `k`, so no result depends on the tiling. The closures must be inlined.
#[inline(always)]
pub(crate) fn multiply<S: Simd, T: Lane<S>, const V: usize>(
    simd: S,
    factors: Factors<T>,
    source: &[[T::Vector; V]],
    target: &mut [[T::Vector; V]],
    start: impl Fn(usize, &[T::Vector; V]) -> [T::Vector; V] + Copy,
    finish: impl Fn(T::Vector, T::Vector) -> T::Vector + Copy,
) {
    let done = multiply_tiles::<S, T, 6, V>(simd, factors, source, target, start, finish, 0);
    let done = multiply_tiles::<S, T, 4, V>(simd, factors, source, target, start, finish, done);
    let done = multiply_tiles::<S, T, 3, V>(simd, factors, source, target, start, finish, done);
    let done = multiply_tiles::<S, T, 2, V>(simd, factors, source, target, start, finish, done);
    multiply_tiles::<S, T, 1, V>(simd, factors, source, target, start, finish, done);
}

/// Computes targets from `first` on while `R` are left, and returns the next.
#[inline(always)]
fn multiply_tiles<S: Simd, T: Lane<S>, const R: usize, const V: usize>(
    simd: S,
    factors: Factors<T>,
    source: &[[T::Vector; V]],
    target: &mut [[T::Vector; V]],
    start: impl Fn(usize, &[T::Vector; V]) -> [T::Vector; V],
    finish: impl Fn(T::Vector, T::Vector) -> T::Vector,
    mut first: usize,
) -> usize {
    let span = (source.len() * factors.by_source + 1).saturating_sub(factors.by_source);
    while let Some(tile) = target[first..].first_chunk_mut::<R>() {
        let (mut sums, mut rows) = ([start(first, &tile[0]); R], [&factors.values[..0]; R]);
        for r in 0..R {
            sums[r] = start(first + r, &tile[r]);
            rows[r] = &factors.values[(first + r) * factors.by_target..][..span];
        }
        for (k, vectors) in source.iter().enumerate() {
            add_outer(simd, &mut sums, &rows, k * factors.by_source, *vectors);
        }
        for r in 0..R {
            for v in 0..V {
                tile[r][v] = finish(sums[r][v], tile[r][v]);
            }
        }
        first += R;
    }
    first
}
