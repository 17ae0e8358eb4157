// Gather and scatter along the middle axis of [a, n, b], searches, and sums of rows. The element type is E, and
// it is computed in T; I holds any offset.

typedef Vector<E, LANES> Lanes;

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

KERNEL gather(const E* data, const int64* index, Lanes* out, Lookup at) {
  FOR_EACH(I, i, at.a * at.m * at.b / LANES) out[i] = *(const Lanes*)(data + at.locate(index, i * LANES));
}

KERNEL scatter_set(const int64* index, const Lanes* updates, E* out, Lookup at) {
  FOR_EACH(I, i, at.a * at.m * at.b / LANES) *(Lanes*)(out + at.locate(index, i * LANES)) = updates[i];
}

INLINE void add_atomically(float* to, float x) { atomicAdd(to, x); }
INLINE void add_atomically(double* to, double x) { atomicAdd(to, x); }
INLINE void add_atomically(int64* to, int64 x) { atomicAdd((uint64*)to, uint64(x)); }

// Narrower types are widened first, since they have no atomic addition.
KERNEL scatter_add(const int64* index, const T* updates, T* out, Lookup at) {
  FOR_EACH(I, i, at.a * at.m * at.b) add_atomically(out + at.locate(index, i), updates[i]);
}

// The same for at most 1,024 elements. A block adds to its own copies of them, and has as many copies as fit.
KERNEL scatter_add_crowded(const int64* index, const T* updates, T* out, Lookup at) {
  constexpr int ROOM = 1024;
  __shared__ T totals[ROOM];
  const int count = at.a * at.n * at.b, copies = min(ROOM / count, 32);
  for (int i = threadIdx.x; i < ROOM; i += 256) totals[i] = 0;
  __syncthreads();
#pragma unroll 4
  FOR_EACH(I, i, at.a * at.m * at.b) add_atomically(totals + at.locate(index, i) * copies + threadIdx.x % copies, updates[i]);
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += 256) {
    T total = 0;
    for (int copy = 0; copy < copies; ++copy) total += totals[i * copies + copy];
    if (total != 0) add_atomically(out + i, total);
  }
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

// For each of the [a, m] values, how many elements of its row of the [a, n] sorted ones are not above it.
KERNEL search(const E* sorted, const E* values, int64* out, int64 a, int64 n, int64 m) {
  FOR_EACH(I, i, a * m) {
    const E* row = sorted + i / I(m) * I(n);
    const T value = widen(values[i]);
    I start = 0;
    for (I length = n + 1; length > 1; length -= length / 2) start += widen(row[start + length / 2 - 1]) <= value ? length / 2 : 0;
    out[i] = start;
  }
}

// The table is [k, b]. Each of the m results sums its range of the n terms.
KERNEL sum_segments(const Lanes* table, const E* weights, const int64* rows, const int64* offsets, Lanes* out,
                    int64 k, int64 b, int64 n, int64 m) {
  const I groups = b / LANES;
  FOR_EACH(I, i, m * groups) {
    const I segment = i / groups, group = i % groups;
    const int64 end = min(offsets[segment + 1], n);
    T totals[LANES] = {};
    for (int64 term = max(offsets[segment], 0LL); term < end; ++term) {
      const int64 row = rows[term];
      if (row < 0 || row >= k) continue;
      const Lanes values = table[I(row) * groups + group];
      UNROLLED(lane, LANES) totals[lane] += widen(weights[term]) * widen(values.lane[lane]);
    }
    Lanes sums;
    UNROLLED(lane, LANES) sums.lane[lane] = narrow<E>(totals[lane]);
    out[i] = sums;
  }
}
