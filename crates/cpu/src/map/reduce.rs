//! The running totals of a map's reduced output. Floats are summed in float64, so that the error
//! does not grow with the number of terms.

use std::ops::Range;

use backend::{Expr, MapOperand, MapTask};
use base::simd::vectorized;
use base::{Class, DType, Result, shape};
use engine::{Address, heap};
use ir::Reduction;

use super::BLOCK;
use crate::lanes;
use crate::real::Wide;

/// Rows shorter than this are not worth a loop of their own.
const SHORT: usize = 64;

/// A range of the gapless array that has one total for each element of the reduced output.
pub struct Totals {
    reduction: Reduction,
    /// The class of the values, and that of their totals.
    classes: [Class; 2],
    /// Whether a row goes into one total, or into one for each of its elements.
    along_rows: bool,
    first: usize,
    len: usize,
    /// Room for `len` totals of any class.
    values: Vec<u64>,
    /// If many short rows all go into the same totals, running totals for each row of a block.
    /// Otherwise it is empty.
    stacked: Vec<u64>,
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
        let classes = [dtype.class(), total_dtype(reduction, dtype).class()];
        let (along_rows, first) = (task.reduced[last], reach.start);
        let (values, stacked) = (Vec::new(), Vec::new());
        let mut totals = Self { reduction, classes, along_rows, first, len: 0, values, stacked };
        totals.extend_to(reach.len())?;
        let len = task.sizes[last];
        if !along_rows && reach.len() == len && len < SHORT && rows.len() * len >= 8 * BLOCK {
            totals.stacked = vec![totals.identity_bits(); 2 * BLOCK];
        }
        Ok(totals)
    }

    fn extend_to(&mut self, len: usize) -> Result<()> {
        let words = if self.classes[1] == Class::F32 { len.div_ceil(2) } else { len };
        let more = words - self.values.len();
        heap::extend(&mut self.values, more)?;
        self.values.resize(words, self.identity_bits());
        self.len = len;
        Ok(())
    }

    fn identity_bits(&self) -> u64 {
        match self.classes[1] {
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

    /// Accumulates rows of `len` values, whose totals start at `starts`.
    ///
    /// # Safety
    /// `values` must hold that many rows of this class.
    pub unsafe fn absorb(&mut self, values: Address, starts: &[isize], len: usize) {
        let count = starts.len() * len;
        // SAFETY: by the contract above.
        unsafe {
            use std::slice::from_raw_parts as rows;
            match self.classes {
                [_, Class::F32] => self.fold::<f32, f32>(rows(values as _, count), starts, len),
                [Class::F32, _] => self.fold::<f32, f64>(rows(values as _, count), starts, len),
                [Class::F64, _] => self.fold::<f64, f64>(rows(values as _, count), starts, len),
                [Class::I64, _] => self.fold::<i64, i64>(rows(values as _, count), starts, len),
            }
        }
    }

    fn fold<T: Copy, A: Wide + From<T>>(&mut self, values: &[T], starts: &[isize], len: usize) {
        let (first, along_rows, neutral) =
            (self.first, self.along_rows, identity::<A>(self.reduction));
        let totals: &mut [A] = bytemuck::cast_slice_mut(&mut self.values);
        let stacked: &mut [A] = bytemuck::cast_slice_mut(&mut self.stacked);
        with_combiner!(self.reduction, |combine| vectorized(
            #[inline(always)]
            || {
                let absorb = |total, x: T| combine(total, x.into());
                if !stacked.is_empty() {
                    lanes::combine(&mut stacked[..values.len()], values, absorb);
                } else if along_rows {
                    for (row, &start) in values.chunks_exact(len).zip(starts) {
                        let total = &mut totals[start as usize - first];
                        *total = combine(*total, lanes::fold(row, neutral, A::from, combine));
                    }
                } else {
                    let mut rest = values;
                    for run in starts.chunk_by(isize::eq) {
                        let (totals, rows) = (&mut totals[run[0] as usize - first..][..len], rest);
                        rest = &rows[run.len() * len..];
                        lanes::combine_rows(totals, &rows[..run.len() * len], absorb);
                    }
                }
            }
        ));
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

        let combine = match self.classes[1] {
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
