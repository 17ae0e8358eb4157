//! The running totals of a map's reduced output. Floats are totalled in float64, so that the error
//! does not grow with the number of terms.

use std::ops::Range;

use backend::{Expr, MapOperand, MapTask};
use base::simd::vectorized;
use base::{Class, DType, Result, shape};
use engine::{Address, heap};
use ir::Reduction;

use crate::real::Wide;

/// A range of the gapless array that has one total for each element of the reduced output.
pub struct Totals {
    reduction: Reduction,
    class: Class,
    /// Whether a row goes into one total, or into one for each of its elements.
    along_rows: bool,
    first: usize,
    /// The bits of float64 or int64 values.
    values: Vec<u64>,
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
    /// Allocates the totals that a range of the task's rows contributes to.
    pub fn new(
        task: &MapTask, reduction: Reduction, dtype: DType, rows: &Range<usize>,
    ) -> Result<Self> {
        let last = task.sizes.len() - 1;
        let mut reach = 0..shape::count(&task.kept_sizes());
        if last > 0 && !task.reduced[0] {
            let (rows_each, totals_each) =
                (shape::count(&task.sizes[1..last]), reach.end / task.sizes[0]);
            reach =
                rows.start / rows_each * totals_each..rows.end.div_ceil(rows_each) * totals_each;
        }
        let class = dtype.class();
        let mut values = heap::with_capacity(reach.len())?;
        values.resize(reach.len(), identity_bits(reduction, class));
        Ok(Self { reduction, class, along_rows: task.reduced[last], first: reach.start, values })
    }

    /// The task that converts the complete totals into `output`.
    pub fn finisher(task: &MapTask, output: &MapOperand) -> MapTask {
        let total = if output.dtype.is_float() { DType::F64 } else { DType::I64 };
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

    /// Accumulates rows of `len` values, whose totals start at `starts`.
    ///
    /// # Safety
    /// `values` must hold that many rows of this class.
    pub unsafe fn absorb(&mut self, values: Address, starts: &[isize], len: usize) {
        let count = starts.len() * len;
        // SAFETY: by the contract above.
        unsafe {
            use std::slice::from_raw_parts as rows;
            match self.class {
                Class::F32 => self.fold::<f32, f64>(rows(values as _, count), starts, len),
                Class::F64 => self.fold::<f64, f64>(rows(values as _, count), starts, len),
                Class::I64 => self.fold::<i64, i64>(rows(values as _, count), starts, len),
            }
        }
    }

    fn fold<T: Copy, A: Wide + From<T>>(&mut self, values: &[T], starts: &[isize], len: usize) {
        let (first, along_rows, neutral) =
            (self.first, self.along_rows, identity::<A>(self.reduction));
        let totals: &mut [A] = bytemuck::cast_slice_mut(&mut self.values);
        with_combiner!(self.reduction, |combine| vectorized(
            #[inline(always)]
            || {
                for (row, &start) in values.chunks_exact(len).zip(starts) {
                    let totals = &mut totals[start as usize - first..];
                    if along_rows {
                        totals[0] = combine(totals[0], fold_row(row, neutral, combine));
                    } else {
                        totals
                            .iter_mut()
                            .zip(row)
                            .for_each(|(total, &x)| *total = combine(*total, x.into()));
                    }
                }
            }
        ));
    }

    /// Merges in the totals of the rows that come next.
    pub fn merge(&mut self, next: Self) -> Result<()> {
        let end = (next.first + next.values.len() - self.first).max(self.values.len());
        let more = end - self.values.len();
        heap::extend(&mut self.values, more)?;
        self.values.resize(end, identity_bits(self.reduction, self.class));
        let ours = &mut self.values[next.first - self.first..];
        match self.class {
            Class::I64 => merge::<i64>(self.reduction, ours, &next.values),
            _ => merge::<f64>(self.reduction, ours, &next.values),
        }
        Ok(())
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

fn identity_bits(reduction: Reduction, class: Class) -> u64 {
    match class {
        Class::I64 => identity::<i64>(reduction) as u64,
        _ => identity::<f64>(reduction).to_bits(),
    }
}

/// Reduces a row. Separate lanes let the loop vectorise, which a single running total would forbid.
#[inline(always)]
fn fold_row<T: Copy, A: Wide + From<T>>(row: &[T], neutral: A, combine: impl Fn(A, A) -> A) -> A {
    const LANES: usize = 16;
    let (chunks, rest) = row.as_chunks::<LANES>();
    let mut total = neutral;
    if !chunks.is_empty() {
        let mut lanes = [neutral; LANES];
        for chunk in chunks {
            for lane in 0..LANES {
                lanes[lane] = combine(lanes[lane], chunk[lane].into());
            }
        }
        // If the compiler saw the halving below, it would use narrower vectors in the loop above.
        let mut lanes = std::hint::black_box(lanes);
        for half in [8, 4, 2, 1] {
            (0..half).for_each(|lane| lanes[lane] = combine(lanes[lane], lanes[lane + half]));
        }
        total = lanes[0];
    }
    rest.iter().fold(total, |total, &x| combine(total, x.into()))
}

fn merge<A: Wide>(reduction: Reduction, ours: &mut [u64], theirs: &[u64]) {
    let pairs = bytemuck::cast_slice_mut::<_, A>(ours).iter_mut().zip(bytemuck::cast_slice(theirs));
    with_combiner!(reduction, |combine| pairs.for_each(|(a, &b)| *a = combine(*a, b)));
}
