//! Tracing sorts and searches. They work on the rows of a matrix.

use base::{DType, Type, err};

use super::{Composite, Prim, Val, fail};

/// The body of [`Composite::Search`].
pub(super) fn search(rows: Val, values: Val) -> Val {
    let (mut start, mut len) = (Val::zeros(DType::I64, &values.shape()), rows.dim(1) + 1);
    // The count is one of the `len` numbers from `start` on.
    while len > 1 {
        let half = len / 2;
        let reached = rows.take_from_rows(start + (half - 1)).less_equal(values);
        start = reached.select(start + half, start);
        len -= half;
    }
    start
}

impl Val {
    /// See [`Prim::ArgSort`].
    pub fn arg_sort(self, k: usize, descending: bool) -> Val {
        let ty = Type::new(DType::I64, &[self.dim(0), k]);
        Val::emit(Prim::ArgSort { descending }, &[self.cast(self.dtype().widened())], ty)
    }

    /// From each row, the elements at the positions in the same row of `index`.
    pub fn take_from_rows(self, index: Val) -> Val {
        self.expand(2).gather(index.expand(2)).reshape(&index.shape())
    }

    /// For each of the `values`, how many elements of the same row of `self` are not above it, as
    /// int64. The rows must be ascending, since this is a binary search.
    pub fn count_up_to(self, values: Val) -> Val {
        Composite::Search.apply(&[self, values])[0]
    }

    /// Casts positions among `len` elements to `dtype`. Fails if that cannot hold them all exactly.
    pub fn cast_positions(self, dtype: DType, len: usize) -> Val {
        let bits = match dtype {
            DType::Bool => 1,
            DType::I8 => 7,
            DType::U8 | DType::BF16 => 8,
            DType::F16 => 11,
            DType::F32 => 24,
            DType::I32 => 31,
            DType::F64 => 53,
            DType::I64 => 63,
        };
        if len > 1 << bits {
            fail(err!("dtype {dtype} cannot hold every position among {len} elements"));
        }
        self.cast(dtype).stop_gradient()
    }
}
