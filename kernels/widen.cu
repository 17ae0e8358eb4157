// Elements in the type that they are computed in.
KERNEL widen_all(const E* in, T* out, int64 count) {
  FOR_EACH(I, i, count) out[i] = widen(in[i]);
}
