//! The running totals of a map's reduced output. Floats are summed in float64, so that the error
//! does not grow with the number of terms.

use std::ops::{Range, RangeInclusive};

use backend::{Expr, MapOperand, MapTask};
use base::simd::vectorized;
use base::{Class, DType, Result, shape};
use engine::{Address, heap};
use ir::Reduction;

use super::BLOCK;
use super::convert::{Lane, Rows};
use crate::lanes::{self, WIDE};
use crate::real::Wide;

/// Rows shorter than this are not worth a loop of their own.
const SHORT: usize = 64;
/// Rows up to this length are reduced together, if a block has enough of them.
const LONGEST_TOGETHER: usize = 512;
const ROWS_TOGETHER: RangeInclusive<usize> = 8..=64;

/// What a sum of float32 adds for each value.
#[derive(Clone, Copy, PartialEq)]
pub enum Summand {
    Value,
    /// Its square in float64.
    WideSquare,
    /// Zero in place of NaN.
    UnlessNan,
}

/// A range of the gapless array that has one total for each element of the reduced output.
pub struct Totals {
    reduction: Reduction,
    summand: Summand,
    /// The type of the values, and that of their totals.
    lane: Lane,
    class: Class,
    first: usize,
    len: usize,
    /// Room for `len` totals of any class.
    values: Vec<u64>,
    /// If many short rows all go into the same totals, running totals for enough rows to fill whole
    /// vectors. Otherwise it is empty.
    stacked: Vec<u64>,
    /// The number of those running totals.
    stacked_len: usize,
    /// The room for [`lanes::fold_rows`].
    room: Vec<u64>,
}

/// Evaluates `$body` with `$combine` bound to the reduction's function, inlined.
macro_rules! with_combiner {
    ($reduction:expr, |$combine:ident| $body:expr) => {
        match $reduction {
            Reduction::Sum => {
                let $combine = Wide::plus;
                $body
            }
            Reduction::Prod => {
                let $combine = Wide::times;
                $body
            }
            Reduction::Max => {
                let $combine = Wide::larger;
                $body
            }
            Reduction::Min => {
                let $combine = Wide::smaller;
                $body
            }
        }
    };
}

impl Totals {
    /// Allocates the totals that a range of the task's outermost loop contributes to.
    pub fn new(
        task: &MapTask, reduction: Reduction, summand: Summand, dtype: DType,
        outermost: Range<usize>,
    ) -> Result<Self> {
        let inner = task.sizes.iter().zip(&task.reduced).skip(1);
        let each: usize = inner.filter(|(_, reduced)| !**reduced).map(|(size, _)| size).product();
        let reach =
            if task.reduced[0] { 0..each } else { outermost.start * each..outermost.end * each };
        let mut totals = Self {
            reduction,
            summand,
            lane: Lane::of(dtype),
            class: total_dtype(reduction, dtype).class(),
            first: reach.start,
            len: 0,
            values: Vec::new(),
            stacked: Vec::new(),
            stacked_len: 0,
            room: Vec::new(),
        };
        totals.extend_to(reach.len())?;
        let (last, count) =
            (task.sizes.len() - 1, outermost.len() * shape::count(&task.sizes[1..]));
        let len = task.sizes[last];
        if !task.reduced[last] && reach.len() == len && len < SHORT && count >= 8 * BLOCK {
            totals.stacked_len = len * ((2 * WIDE) >> len.trailing_zeros().min(WIDE.ilog2() + 1));
            totals.stacked = vec![totals.identity_bits(); totals.stacked_len];
        }
        Ok(totals)
    }

    fn extend_to(&mut self, len: usize) -> Result<()> {
        let words = if self.class == Class::F32 { len.div_ceil(2) } else { len };
        let more = words - self.values.len();
        heap::extend(&mut self.values, more)?;
        self.values.resize(words, self.identity_bits());
        self.len = len;
        Ok(())
    }

    fn identity_bits(&self) -> u64 {
        match self.class {
            Class::F32 => bytemuck::cast([identity::<f32>(self.reduction); 2]),
            Class::F64 => identity::<f64>(self.reduction).to_bits(),
            Class::I64 => identity::<i64>(self.reduction) as u64,
        }
    }

    /// The task that converts the complete totals of `dtype` values into `output`.
    pub fn finisher(
        task: &MapTask, reduction: Reduction, dtype: DType, output: &MapOperand,
    ) -> MapTask {
        let total = total_dtype(reduction, dtype);
        let copy = MapTask {
            expr: Expr::copy(total, output.dtype, None),
            sizes: task.kept_sizes(),
            reduced: task.reduced.iter().map(|_| false).collect(),
            inputs: vec![MapOperand::memory(total, task.total_strides())],
            outputs: vec![output.clone()],
        };
        copy.nested(&shape::identity(task.sizes.len()))
    }

    pub fn address(&self) -> Address {
        self.values.as_ptr() as Address
    }

    /// Accumulates values into the totals that `rows` gives, whose base is the number of a total.
    ///
    /// # Safety
    /// `values` must hold as many values of this lane as the rows have.
    pub unsafe fn absorb(&mut self, values: Address, rows: &Rows) {
        fn typed<T: Copy, A: Wide + From<T>>(totals: &mut Totals, values: &[T], rows: &Rows) {
            with_combiner!(totals.reduction, |combine| totals.fold(values, rows, A::from, combine));
        }

        let count = rows.starts.len() * rows.len;
        // SAFETY: by the contract above.
        unsafe {
            use std::slice::from_raw_parts as all;
            let floats = || all(values as *const f32, count);
            match (self.lane, self.summand, self.reduction) {
                (_, Summand::WideSquare, _) => {
                    self.fold(floats(), rows, |x| f64::from(x) * f64::from(x), f64::plus)
                }
                (_, Summand::UnlessNan, _) => self.fold(
                    floats(),
                    rows,
                    |x| if x.is_nan() { 0.0 } else { x }.into(),
                    f64::plus,
                ),
                (Lane::F32, _, Reduction::Sum) => self.fold(floats(), rows, f64::from, f64::plus),
                (Lane::F32, _, Reduction::Prod) => self.fold(floats(), rows, f64::from, f64::times),
                (Lane::F32, _, Reduction::Max) => self.fold(floats(), rows, |x| x, f32::larger),
                (Lane::F32, _, Reduction::Min) => self.fold(floats(), rows, |x| x, f32::smaller),
                (Lane::F64, ..) => typed::<f64, f64>(self, all(values as _, count), rows),
                (Lane::I32, ..) => typed::<i32, i64>(self, all(values as _, count), rows),
                (Lane::I64, ..) => typed::<i64, i64>(self, all(values as _, count), rows),
            }
        }
    }

    fn fold<T: Copy, A: Wide>(
        &mut self, values: &[T], &Rows { base, starts, len, stride }: &Rows,
        term: impl Fn(T) -> A + Copy, combine: impl Fn(A, A) -> A + Copy,
    ) {
        let (fewest, most) = ROWS_TOGETHER.into_inner();
        let are_together = stride == 0 && len <= LONGEST_TOGETHER && starts.len() >= fewest;
        if are_together {
            self.room.resize(self.room.len().max(4 * WIDE * most.min(starts.len()).div_ceil(2)), 0);
        }
        let totals = &mut bytemuck::cast_slice_mut::<_, A>(&mut self.values)[base - self.first..];
        let stacked = &mut bytemuck::cast_slice_mut::<_, A>(&mut self.stacked)[..self.stacked_len];
        let (room, neutral) = (bytemuck::cast_slice_mut(&mut self.room), identity(self.reduction));
        vectorized(
            #[inline(always)]
            || {
                let absorb = |total, x: T| combine(total, term(x));
                if are_together {
                    for (rows, starts) in values.chunks(most * len).zip(starts.chunks(most)) {
                        let found = lanes::fold_rows(rows, len, room, neutral, term, combine);
                        if are_consecutive(starts) {
                            let totals = &mut totals[starts[0] as usize..][..found.len()];
                            lanes::combine(totals, found, combine);
                        } else {
                            for (&start, &x) in starts.iter().zip(found) {
                                totals[start as usize] = combine(totals[start as usize], x);
                            }
                        }
                    }
                } else if stride == 0 {
                    for (row, &start) in values.chunks_exact(len).zip(starts) {
                        let total = &mut totals[start as usize];
                        *total = combine(*total, lanes::fold(row, neutral, term, combine));
                    }
                } else if !stacked.is_empty() {
                    let (whole, rest) =
                        values.split_at(values.len() / stacked.len() * stacked.len());
                    lanes::combine_rows(stacked, whole, absorb);
                    lanes::combine(&mut stacked[..rest.len()], rest, absorb);
                } else {
                    let mut rest = values;
                    for run in starts.chunk_by(isize::eq) {
                        let (totals, rows) = (&mut totals[run[0] as usize..][..len], rest);
                        rest = &rows[run.len() * len..];
                        lanes::combine_rows(totals, &rows[..run.len() * len], absorb);
                    }
                }
            },
        );
    }

    /// Completes the totals after the last rows.
    pub fn settle(&mut self) {
        let stacked = std::mem::take(&mut self.stacked);
        if !stacked.is_empty() {
            self.combine(0, self.len, &stacked, true);
        }
    }

    /// Merges in the totals of the rows that come next.
    pub fn merge(&mut self, next: Self) -> Result<()> {
        let start = next.first - self.first;
        self.extend_to(self.len.max(start + next.len))?;
        self.combine(start, next.len, &next.values, false);
        Ok(())
    }

    /// Combines `len` totals from `start` on with the first `len` of `others`; or if they are
    /// `stacked`, with each such row of them.
    fn combine(&mut self, start: usize, len: usize, others: &[u64], stacked: bool) {
        fn typed<A: Wide>(
            reduction: Reduction, ours: &mut [u64], range: Range<usize>, others: &[u64],
            most: usize,
        ) {
            let ours = &mut bytemuck::cast_slice_mut::<_, A>(ours)[range];
            for row in bytemuck::cast_slice::<_, A>(others).chunks_exact(ours.len()).take(most) {
                with_combiner!(reduction, |combine| lanes::combine(ours, row, combine));
            }
        }

        let combine = match self.class {
            Class::F32 => typed::<f32>,
            Class::F64 => typed::<f64>,
            Class::I64 => typed::<i64>,
        };
        combine(
            self.reduction,
            &mut self.values,
            start..start + len,
            others,
            if stacked { usize::MAX } else { 1 },
        );
    }
}

#[inline(always)]
fn are_consecutive(starts: &[isize]) -> bool {
    (starts[0]..).zip(starts).fold(true, |all, (wanted, &start)| all & (start == wanted))
}

/// A maximum or a minimum is exact, so it needs no wider type.
fn total_dtype(reduction: Reduction, dtype: DType) -> DType {
    match (reduction, dtype.widened()) {
        (Reduction::Sum | Reduction::Prod, DType::F32) => DType::F64,
        (_, wide) => wide,
    }
}

fn identity<A: Wide>(reduction: Reduction) -> A {
    match reduction {
        Reduction::Sum => A::ZERO,
        Reduction::Prod => A::ONE,
        Reduction::Max => A::LOWEST,
        Reduction::Min => A::HIGHEST,
    }
}
