//! Evaluating at Winograd's six points, and interpolating from them, on vectors of channels.

use std::array::from_fn;
use std::marker::PhantomData;
use std::ops::Range;

use backend::geometry::Geometry;
use base::unroll;
use pulp::Simd;

use super::{POINTS, SIDE, Square};
use crate::real::Real;

/// The points are 0, ±A, ±B and infinity. These give less rounding error than the usual 1 and 2.
const A: f64 = 0.625;
const B: f64 = 1.5;
/// What the filter's value at 0, ±A and ±B is divided by: the product of the point's distances from
/// the other finite points.
const DIVISORS: [f64; 3] =
    [A * A * B * B, 2.0 * A * A * (A * A - B * B), 2.0 * B * B * (B * B - A * A)];

/// Applies a transform down the columns of a square and then along its rows. `load` and `store` take a
/// row and a column.
#[inline(always)]
pub fn both_ways<V: bytemuck::Pod, const FROM: usize, const TO: usize>(
    load: impl Fn(usize, usize) -> V, transform: impl Fn([V; FROM]) -> [V; TO],
    mut store: impl FnMut(usize, usize, V),
) {
    let (mut columns, mut line) = ([[V::zeroed(); TO]; FROM], [V::zeroed(); FROM]);
    unroll!(column in FROM, {
        unroll!(row in FROM, { line[row] = load(row, column) });
        columns[column] = transform(line);
    });
    unroll!(row in TO, {
        unroll!(column in FROM, { line[column] = columns[column][row] });
        let values = transform(line);
        unroll!(column in TO, { store(row, column, values[column]) });
    });
}

/// The transforms along one axis.
#[derive(Clone, Copy)]
pub struct Transforms<T, S>(pub S, PhantomData<T>);

impl<T: Real, S: Simd> Transforms<T, S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self(simd, PhantomData)
    }

    /// Evaluates these channels of the data that a square reads, a vector at a time. `store` takes the
    /// point and the vector's first channel.
    #[inline(always)]
    pub fn evaluate_data(
        self, geometry: &Geometry, input: &[T], [image, top, left]: Square, channels: Range<usize>,
        store: impl FnMut(usize, usize, T::Vector<S>),
    ) {
        let Geometry { input: [_, height, width], pad, input_channels, .. } = *geometry;
        let first = [image, top.wrapping_sub(pad[1]), left.wrapping_sub(pad[2])];
        let sizes = [height, width, input_channels];
        self.evaluate(
            input,
            sizes,
            first,
            channels,
            #[inline(always)]
            |it| self.data(it),
            store,
        );
    }

    /// The same for the square's head gradient.
    #[inline(always)]
    pub fn evaluate_head(
        self, geometry: &Geometry, head: &[T], square: Square, channels: Range<usize>,
        store: impl FnMut(usize, usize, T::Vector<S>),
    ) {
        let sizes = [geometry.output[1], geometry.output[2], geometry.output_channels];
        self.evaluate(
            head,
            sizes,
            square,
            channels,
            #[inline(always)]
            |it| self.head(it),
            store,
        );
    }

    #[inline(always)]
    fn evaluate<const N: usize>(
        self, images: &[T], [height, width, depth]: [usize; 3], [image, top, left]: Square,
        channels: Range<usize>,
        transform: impl Fn([T::Vector<S>; N]) -> [T::Vector<S>; POINTS] + Copy,
        mut store: impl FnMut(usize, usize, T::Vector<S>),
    ) {
        // A position before the edge wraps around, so one comparison covers both edges.
        let pixels: [[Option<&[T]>; N]; N] = from_fn(|row| {
            from_fn(|column| {
                let (y, x) = (top.wrapping_add(row), left.wrapping_add(column));
                let start = || ((image * height + y) * width + x) * depth;
                (y < height && x < width).then(|| &images[start()..][..depth])
            })
        });
        for channel in channels.step_by(T::lanes::<S>()) {
            both_ways(
                #[inline(always)]
                |row, column| match pixels[row][column] {
                    Some(pixel) => T::load(self.0, &pixel[channel..]),
                    None => self.splat(0.0),
                },
                transform,
                #[inline(always)]
                |row, column, value| store(row * POINTS + column, channel, value),
            );
        }
    }

    #[inline(always)]
    pub fn splat(self, value: f64) -> T::Vector<S> {
        T::splat(self.0, T::from_f64(value))
    }

    /// `x + factor * y`
    #[inline(always)]
    fn mix(self, x: T::Vector<S>, factor: f64, y: T::Vector<S>) -> T::Vector<S> {
        T::multiply_add(self.0, [self.splat(factor), y], x)
    }

    #[inline(always)]
    fn scale(self, factor: f64, x: T::Vector<S>) -> T::Vector<S> {
        self.mix(self.splat(-0.0), factor, x)
    }

    #[inline(always)]
    fn data(self, d: [T::Vector<S>; POINTS]) -> [T::Vector<S>; POINTS] {
        let (sum, product) = (A * A + B * B, A * A * B * B);
        let (even_a, odd_a) = (self.mix(d[4], -B * B, d[2]), self.mix(d[3], -B * B, d[1]));
        let (even_b, odd_b) = (self.mix(d[4], -A * A, d[2]), self.mix(d[3], -A * A, d[1]));
        [
            self.mix(self.mix(d[4], -sum, d[2]), product, d[0]),
            self.mix(even_a, A, odd_a),
            self.mix(even_a, -A, odd_a),
            self.mix(even_b, B, odd_b),
            self.mix(even_b, -B, odd_b),
            self.mix(self.mix(d[5], -sum, d[3]), product, d[1]),
        ]
    }

    #[inline(always)]
    pub fn filter(self, g: [T::Vector<S>; 3]) -> [T::Vector<S>; POINTS] {
        let [at_zero, at_a, at_b] = DIVISORS;
        let even_a = self.mix(self.scale(1.0 / at_a, g[0]), A * A / at_a, g[2]);
        let even_b = self.mix(self.scale(1.0 / at_b, g[0]), B * B / at_b, g[2]);
        [
            self.scale(1.0 / at_zero, g[0]),
            self.mix(even_a, A / at_a, g[1]),
            self.mix(even_a, -A / at_a, g[1]),
            self.mix(even_b, B / at_b, g[1]),
            self.mix(even_b, -B / at_b, g[1]),
            g[2],
        ]
    }

    #[inline(always)]
    pub fn results(self, m: [T::Vector<S>; POINTS]) -> [T::Vector<S>; SIDE] {
        let (sum_a, gap_a) = (self.mix(m[1], 1.0, m[2]), self.mix(m[1], -1.0, m[2]));
        let (sum_b, gap_b) = (self.mix(m[3], 1.0, m[4]), self.mix(m[3], -1.0, m[4]));
        [
            self.mix(self.mix(m[0], 1.0, sum_a), 1.0, sum_b),
            self.mix(self.scale(A, gap_a), B, gap_b),
            self.mix(self.scale(A * A, sum_a), B * B, sum_b),
            self.mix(self.mix(m[5], A * A * A, gap_a), B * B * B, gap_b),
        ]
    }

    /// The transpose of [`results`](Self::results).
    #[inline(always)]
    fn head(self, h: [T::Vector<S>; SIDE]) -> [T::Vector<S>; POINTS] {
        let (even_a, odd_a) = (self.mix(h[0], A * A, h[2]), self.mix(h[1], A * A, h[3]));
        let (even_b, odd_b) = (self.mix(h[0], B * B, h[2]), self.mix(h[1], B * B, h[3]));
        [
            h[0],
            self.mix(even_a, A, odd_a),
            self.mix(even_a, -A, odd_a),
            self.mix(even_b, B, odd_b),
            self.mix(even_b, -B, odd_b),
            h[3],
        ]
    }

    /// The transpose of [`filter`](Self::filter).
    #[inline(always)]
    pub fn filter_grad(self, m: [T::Vector<S>; POINTS]) -> [T::Vector<S>; 3] {
        let [at_zero, at_a, at_b] = DIVISORS;
        let (sum_a, gap_a) = (self.mix(m[1], 1.0, m[2]), self.mix(m[1], -1.0, m[2]));
        let (sum_b, gap_b) = (self.mix(m[3], 1.0, m[4]), self.mix(m[3], -1.0, m[4]));
        [
            self.mix(
                self.mix(self.scale(1.0 / at_zero, m[0]), 1.0 / at_a, sum_a),
                1.0 / at_b,
                sum_b,
            ),
            self.mix(self.scale(A / at_a, gap_a), B / at_b, gap_b),
            self.mix(self.mix(m[5], A * A / at_a, sum_a), B * B / at_b, sum_b),
        ]
    }
}
