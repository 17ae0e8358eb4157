//! The two forms of the rows in CSR: a row for each entry, and the offsets at which rows start.

use base::DType;

use super::Val;

/// The row of each of the `entries`, from the offsets at which the rows start.
pub fn rows_from_offsets(offsets: Val, entries: usize) -> Val {
    histogram_sums(offsets.narrow(0, 1, offsets.count() - 1), entries + 1).narrow(0, 0, entries)
}

/// The reverse of [`rows_from_offsets`], for ascending rows.
pub fn offsets_from_rows(rows: Val, count: usize) -> Val {
    histogram_sums(rows + 1, count + 1)
}

/// For each number below `end`, how many of the `numbers` are not above it.
fn histogram_sums(numbers: Val, end: usize) -> Val {
    Val::zeros(DType::I64, &[end]).put_rows(numbers, numbers.full_like(1), true).cumsum(0, false)
}
