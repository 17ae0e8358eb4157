// A matrix product, for when cuBLASLt is missing or refuses. It is plain, not fast.

struct Strides { int64 stack, row, column; };

KERNEL matmul(const E* a, const E* b, E* out, int64 batch, int64 m, int64 k, int64 n, Strides of_a, Strides of_b) {
  FOR_EACH(I, i, batch * m * n) {
    const I matrix = i / I(n) / I(m);
    const E* row = a + matrix * of_a.stack + i / I(n) % I(m) * of_a.row;
    const E* column = b + matrix * of_b.stack + i % I(n) * of_b.column;
    T total = 0;
    for (I j = 0; j < I(k); ++j) total += widen(row[j * of_a.column]) * widen(column[j * of_b.row]);
    out[i] = narrow<E>(total);
  }
}
