// Gather, scatter and running sums along the middle axis of [a, n, b], and sums of rows. The element
// type is E, and it is computed in T; I holds any offset.

// How an index of shape [slabs, m, width] addresses the data; slabs and width may be 1.
struct Lookup {
  int64 a, n, b, slabs, m, width;

  // The position in the data that goes with position i of [a, m, b].
  INLINE I locate(const int64* index, I i) const {
    const I k = i % I(b), j = i / I(b) % I(m), slab = i / I(b) / I(m);
    const int64 row = index[((slabs == 1 ? 0 : slab) * I(m) + j) * I(width) + (width == 1 ? 0 : k)];
    return (slab * I(n) + I(min(max(row, 0LL), n - 1))) * I(b) + k;
  }
};

KERNEL gather(const E* data, const int64* index, E* out, Lookup at) {
  FOR_EACH(I, i, at.a * at.m * at.b) out[i] = data[at.locate(index, i)];
}

KERNEL scatter_set(const int64* index, const E* updates, E* out, Lookup at) {
  FOR_EACH(I, i, at.a * at.m * at.b) out[at.locate(index, i)] = updates[i];
}

INLINE void add_atomically(float* to, float x) { atomicAdd(to, x); }
INLINE void add_atomically(double* to, double x) { atomicAdd(to, x); }
INLINE void add_atomically(int64* to, int64 x) { atomicAdd((uint64*)to, uint64(x)); }

// Narrower types are widened first, since they have no atomic addition.
KERNEL scatter_add(const int64* index, const T* updates, T* out, Lookup at) {
  FOR_EACH(I, i, at.a * at.m * at.b) add_atomically(out + at.locate(index, i), updates[i]);
}

// `order` is [slabs * width, m], and sorts each line of the index. The thread at the start of a run of
// equal indices makes all of its updates, in turn.
template <class V, class Update>
INLINE void scatter_in_order(const int64* index, const V* updates, const int64* order, V* out, Lookup at,
                             Update update) {
  FOR_EACH(I, i, at.a * at.m * at.b) {
    const I k = i % I(at.b), slab = i / I(at.b) / I(at.m);
    const int64* line = order + ((at.slabs == 1 ? 0 : slab) * I(at.width) + (at.width == 1 ? 0 : k)) * I(at.m);
    const auto source = [&](I j) { return (slab * I(at.m) + I(line[j])) * I(at.b) + k; };
    I j = i / I(at.b) % I(at.m);
    const I to = at.locate(index, source(j));
    if (j > 0 && at.locate(index, source(j - 1)) == to) continue;
    V value = out[to];
    for (; j < I(at.m) && at.locate(index, source(j)) == to; ++j) value = update(value, updates[source(j)]);
    out[to] = value;
  }
}

KERNEL scatter_set_in_order(const int64* index, const E* updates, const int64* order, E* out, Lookup at) {
  scatter_in_order(index, updates, order, out, at, [](E, E update) { return update; });
}

KERNEL scatter_add_in_order(const int64* index, const T* updates, const int64* order, T* out, Lookup at) {
  scatter_in_order(index, updates, order, out, at, [](T total, T update) { return total + update; });
}

// The table is [k, b]. Each of the m results sums its range of the n terms.
KERNEL sum_segments(const E* table, const E* weights, const int64* rows, const int64* offsets, E* out,
                    int64 k, int64 b, int64 n, int64 m) {
  FOR_EACH(I, i, m * b) {
    const I segment = i / I(b), column = i % I(b);
    const int64 end = min(offsets[segment + 1], n);
    T total = 0;
    for (int64 term = max(offsets[segment], 0LL); term < end; ++term) {
      const int64 row = rows[term];
      if (0 <= row && row < k) total += widen(weights[term]) * widen(table[row * b + column]);
    }
    out[i] = narrow<E>(total);
  }
}

// The images are [a, h, w], and the results [a, m, n].
KERNEL resample(const E* images, const T* rows, const T* columns, E* out, int64 a, int64 h, int64 w,
                int64 m, int64 n) {
  FOR_EACH(I, i, a * m * n) {
    const I line = i / I(n);
    const T y = rows[line % I(m)], x = columns[i % I(n)], down = y - int64(y), across = x - int64(x);
    const I top = max(0LL, min(int64(y), h - 1)), left = max(0LL, min(int64(x), w - 1));
    const I bottom = min(top + 1, I(h - 1)), right = min(left + 1, I(w - 1));
    const auto mixed = [&](I row) {
      const E* from = images + (line / I(m) * I(h) + row) * I(w);
      return widen(from[left]) * (1 - across) + widen(from[right]) * across;
    };
    out[i] = narrow<E>(mixed(top) * (1 - down) + mixed(bottom) * down);
  }
}

// A thread for each line: right when there are many lines, or short ones.
KERNEL scan_by_thread(const E* in, E* out, int64 a, int64 n, int64 b, int64 reverse) {
  FOR_EACH(I, line, a * b) {
    const I first = line / I(b) * I(n * b) + line % I(b);
    T total = 0;
    for (I j = 0; j < I(n); ++j) {
      const I at = first + (reverse ? I(n) - 1 - j : j) * I(b);
      total += widen(in[at]);
      out[at] = narrow<E>(total);
    }
  }
}

// A block for each line. Each thread sums a run of it, and then goes over that run again, starting
// from the total of the runs before.
KERNEL scan_by_block(const E* in, E* out, int64 a, int64 n, int64 b, int64 reverse) {
  __shared__ T totals[256];
  const I run = (I(n) + 255) / 256, begin = min(I(n), run * I(threadIdx.x)), end = min(I(n), begin + run);
  for (I line = blockIdx.x; line < I(a * b); line += gridDim.x) {
    const I first = line / I(b) * I(n * b) + line % I(b);
    const auto at = [&](I j) { return first + (reverse ? I(n) - 1 - j : j) * I(b); };
    T total = 0;
    for (I j = begin; j < end; ++j) total += widen(in[at(j)]);
    totals[threadIdx.x] = total;
    __syncthreads();
    total = 0;
    for (int earlier = 0; earlier < threadIdx.x; ++earlier) total += totals[earlier];
    for (I j = begin; j < end; ++j) out[at(j)] = narrow<E>(total += widen(in[at(j)]));
    __syncthreads();
  }
}
