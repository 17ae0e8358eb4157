// What cuSOLVER and cuBLAS leave to their caller. Matrices are column-major.

// The address of each matrix of a stack, which the batched routines take in a list.
KERNEL list_addresses(int64* list, int64 first, int64 bytes, int64 batch) {
  FOR_EACH(I, i, batch) list[i] = first + i * bytes;
}

// Starts each matrix whose status is not zero with NaN.
KERNEL mark_failures(const int32* status, E* matrices, int64 size, int64 batch) {
  FOR_EACH(I, i, batch) {
    if (status[i] != 0) matrices[i * size] = narrow<E>(T(__int_as_float(0x7fc00000)));
  }
}

// Turns LAPACK's swaps of rows, which count from 1, into the order that they give and its sign.
KERNEL apply_swaps(const int32* swaps, E* orders, E* signs, int64 n, int64 batch) {
  FOR_EACH(I, i, batch) {
    E* order = orders + i * n;
    for (I row = 0; row < I(n); ++row) order[row] = narrow<E>(T(row));
    T sign = 1;
    for (I row = 0; row < I(n); ++row) {
      const I other = swaps[i * n + row] - 1;
      if (other <= row || other >= I(n)) continue;
      const E moved = order[row];
      order[row] = order[other];
      order[other] = moved;
      sign = -sign;
    }
    signs[i] = narrow<E>(sign);
  }
}

// Copies the first n elements of each column of m.
KERNEL leading_rows(const E* from, E* to, int64 m, int64 n, int64 columns) {
  FOR_EACH(I, i, columns * n) to[i] = from[i / I(n) * m + i % I(n)];
}
