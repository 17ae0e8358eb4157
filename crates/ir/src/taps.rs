//! Reading channels-last images between their pixels.
//!
//! A result is a weighted sum of pixels, its **taps**, which are never copied out. Memory then
//! grows with the taps plus the results' channels, not with their product.

use base::{DType, shape};

use super::{Val, offsets_from_rows, rows_from_offsets};

/// The weights' gradient has to copy pixels out. To bound its memory, it splits the taps into this
/// many chunks and handles one at a time.
const SHARES: usize = 16;
/// With at most this many channels, scattering each tap's gradient costs less than sorting the
/// taps.
pub const FEW_CHANNELS: usize = 8;

pub struct Taps {
    /// Each tap's position among the pixels of all the images, or -1 if the tap counts as zero.
    pub pixels: Val,
    pub weights: Val,
}

impl Taps {
    /// The four pixels around each point `[y, x]`, along a new last axis. Those outside the image
    /// count as zero, as do all where the int64 `image` is negative.
    pub fn around(image: Val, point: [Val; 2], size: [usize; 2]) -> Self {
        let [ys, xs] = [0, 1].map(|axis| {
            let (before, share) = (point[axis].floor(), point[axis] - point[axis].floor());
            [(before, 1.0 - share), (before + 1, share)].map(|(pixel, weight)| {
                let inside = pixel.greater_equal(0) * pixel.less(size[axis]);
                (inside.select(pixel, -1).cast(DType::I64), weight)
            })
        });
        let (rank, mut pixels, mut weights) = (point[0].rank(), Vec::new(), Vec::new());
        for ((y, y_weight), (x, x_weight)) in ys.into_iter().flat_map(|y| xs.map(|x| (y, x))) {
            let exists = image.minimum(y).minimum(x).greater_equal(0);
            pixels.push(exists.select((image * size[0] + y) * size[1] + x, -1).expand(rank));
            weights.push((y_weight * x_weight).broadcast_to(&exists.shape()).expand(rank));
        }
        Self { pixels: Val::concat(&pixels, rank), weights: Val::concat(&weights, rank) }
    }

    /// As [`Taps::around`], with the edge pixels extending outwards as far as `reaches` holds.
    pub fn extended(
        image: Val, point: [Val; 2], size: [usize; 2], reaches: impl Fn(Val, f64) -> Val,
    ) -> (Self, Val) {
        let inside = reaches(point[0], size[0] as f64) * reaches(point[1], size[1] as f64);
        // From the last pixel on, the gradient with respect to the position is zero.
        let point = [0, 1].map(|axis| {
            let last = size[axis] as f64 - 1.0;
            point[axis].less(last).select(point[axis].maximum(0), last)
        });
        (Self::around(inside.select(image, -1), point, size), inside)
    }

    /// Multiplies the weights of each point by its factor.
    pub fn scaled(self, factor: Val) -> Self {
        Self { weights: self.weights * factor.expand(factor.rank()), ..self }
    }

    /// Sums the taps in order, equally many for each position of `shape`. Channels come last.
    pub fn sum(&self, images: Val, shape: &[usize]) -> Val {
        let (table, taps) = (table(images), self.in_rows(shape::count(shape)));
        let arguments = [table, taps.weights, taps.pixels];
        let sums = taps.row_sums(table).with_gradient(&arguments, |x, _, head| {
            Self { pixels: x[2], weights: x[1] }.gradients(x[0], head).map(Some).into()
        });
        sums.reshape(&[shape, &[table.dim(1)]].concat())
    }

    /// [`Taps::sum`] without a gradient.
    pub(crate) fn plain_sum(&self, images: Val, shape: &[usize]) -> Val {
        let table = table(images);
        self.in_rows(shape::count(shape))
            .row_sums(table)
            .reshape(&[shape, &[table.dim(1)]].concat())
    }

    /// The taps as a matrix, with a row for each result.
    pub(crate) fn in_rows(&self, results: usize) -> Self {
        let shape = [results, self.pixels.count() / results.max(1)];
        Self { pixels: self.pixels.reshape(&shape), weights: self.weights.reshape(&shape) }
    }

    fn row_offsets(&self) -> Val {
        Val::iota(self.pixels.dim(0) + 1) * self.pixels.dim(1)
    }

    fn row_sums(&self, table: Val) -> Val {
        table.sum_segments(self.weights.flatten(), self.pixels.flatten(), self.row_offsets())
    }

    /// The gradients of the table and of the weights, for the sums of rows of taps.
    pub(crate) fn gradients(&self, table: Val, head: Val) -> [Val; 2] {
        [self.spread(head, self.row_offsets(), table.dim(0)), self.weights_gradient(table, head)]
    }

    /// The gradient of the table of `size` pixels, where each result summed the taps between two
    /// neighbouring `offsets`.
    pub fn spread(&self, head: Val, offsets: Val, size: usize) -> Val {
        let (pixels, count) = (self.pixels.flatten(), self.pixels.count());
        let (weights, results) = (self.weights.flatten(), rows_from_offsets(offsets, count));
        if head.dim(1) <= FEW_CHANNELS {
            let shares = head.take(0, results) * weights.expand(1);
            // The taps that count as zero go to a spare first row.
            let table = Val::zeros(head.dtype(), &[1 + size, head.dim(1)]);
            return table.put_rows(pixels + 1, shares, true).narrow(0, 1, size);
        }
        let order = pixels.expand(0).arg_sort(count, false).flatten();
        let [weights, results] = [weights, results].map(|x| x.take(0, order));
        head.sum_segments(weights, results, offsets_from_rows(pixels, size))
    }

    fn weights_gradient(&self, table: Val, head: Val) -> Val {
        let each = self.pixels.dim(1);
        if table.count() == 0 || each == 0 {
            return self.weights.full_like(0);
        }
        let step = each.div_ceil(SHARES);
        let share = |start: usize| {
            let pixels = self.pixels.narrow(1, start, step.min(each - start));
            let products = (table.take(0, pixels) * head.expand(1)).sum(&[2]);
            // Packing finishes this chunk, so that the next one can reuse its memory.
            products.reshape(&pixels.shape()).packed()
        };
        let shares: Vec<_> = (0..each).step_by(step).map(share).collect();
        self.pixels.greater_equal(0).select(Val::concat(&shares, 1), 0)
    }
}

/// A row for each pixel of channels-last images.
pub fn table(images: Val) -> Val {
    let (shape, last) = (images.shape(), images.rank() - 1);
    images.widen().reshape(&[shape::count(&shape[..last]), shape[last]])
}
