// Sorts short rows, and shortens long ones of which only the first k entries are wanted.

// A bitonic sort of rows that are padded to `length`, a power of two. A block takes 512 entries or one row.
KERNEL sort_short_rows(Rows rows, int64* out, int64 k, int64 length) {
  __shared__ Entry entries[2048];
  await_earlier_kernels();
  const int span = max(int(length), 512), shift = __ffs(int(length)) - 1, last = length - 1;
  const I first_row = I(blockIdx.x) * (span >> shift);
  for (int i = threadIdx.x; i < span; i += 256) {
    Entry own[1];
    rows.load(own, min(first_row + (i >> shift), I(rows.count) - 1), i & last, 0);
    entries[i] = own[0];
  }
  __syncthreads();
  for (int size = 2; size <= length; size *= 2) {
    for (int apart = size / 2; apart > 0; apart /= 2) {
      for (int pair = threadIdx.x; pair < span / 2; pair += 256) {
        const int i = 2 * pair - (pair & (apart - 1));
        const Entry low = entries[i], high = entries[i + apart];
        if ((high < low) == !(i & size & last)) entries[i] = high, entries[i + apart] = low;
      }
      __syncthreads();
    }
  }
  for (int i = threadIdx.x; i < span; i += 256) {
    const I row = first_row + (i >> shift);
    if (row < I(rows.count) && (i & last) < k) out[row * I(k) + (i & last)] = entries[i].position;
  }
}

// Lowers `high` by bisection, as long as `wanted` of the block's entries pass the test at it. Returns
// whether it has found a bound that exactly so many pass.
template <class V, class Test>
INLINE bool narrow_down(V low, V& high, const Entry (&own)[ITEMS], int wanted, Test passes) {
  for (V bound = wanted == 1 ? low : low + (high - low) / 2; low < high; bound = low + (high - low) / 2) {
    int count[] = {0};
    UNROLLED(i, ITEMS) count[0] += passes(own[i], bound);
    combine_threads<Sum<int>>(count, 256, 1, true);
    if (count[0] < wanted) low = bound + 1;
    else high = bound;
    if (count[0] == wanted) return true;
  }
  return false;
}

// Keeps the first k entries of each tile, in any order. The rows that this leaves have `kept` entries.
KERNEL_OF(256, 4) select_first(Rows rows, Entry* out, int64 k, int64 kept) {
  __shared__ int taken;
  const I tiles = (rows.n + TILE - 1) / TILE, row = blockIdx.x / tiles, tile = blockIdx.x % tiles;
  const int wanted = min(k, rows.n - tile * TILE);
  if (threadIdx.x == 0) taken = 0;
  Entry own[ITEMS];
  rows.load(own, row, tile * TILE + threadIdx.x, 256);

  // Each thread has a key that is at most the greatest of their least keys.
  Key least = own[0].key;
  UNROLLED(i, ITEMS) least = min(least, own[i].key);
  Key range[] = {least, ~least};
  combine_threads<Min<Key>>(range, 256, 1, true);
  Entry last = {wanted <= 256 ? ~range[1] : ~Key(0), I(rows.positions)};
  if (!narrow_down(range[0], last.key, own, wanted, [](Entry entry, Key key) { return entry.key <= key; })) {
    narrow_down(I(0), last.position, own, wanted, [&](Entry entry, I at) { return !(Entry{last.key, at} < entry); });
  }
  UNROLLED(i, ITEMS) {
    if (!(last < own[i])) out[row * I(kept) + tile * I(k) + atomicAdd(&taken, 1)] = own[i];
  }
}

// The same for a k of 1. Each row is divided evenly among `kept` blocks.
KERNEL select_one(Rows rows, Entry* out, int64, int64 kept) {
  constexpr int N = 16 / sizeof(E);
  const I row = blockIdx.x / I(kept), span = (I(rows.n) + I(kept) - 1) / I(kept);
  const I start = min(blockIdx.x % I(kept) * span, I(rows.n)), end = min(start + span, I(rows.n));
  const E* line = rows.values + row * I(rows.n);
  // The values that lie in whole vectors are read that way.
  const I aligned = rows.entries ? end : min(start + I(-uint64(line + start) % 16 / sizeof(E)), end), vectors = (end - aligned) / N;
  // A thread meets values in their order, so only a lower key can improve on the first.
  Entry best = {~Key(0), rows.entries ? I(rows.positions) : start};
  const auto take_each = [&](I first, I last) {
    for (I at = first + threadIdx.x; at < last; at += 256) {
      Entry own[1];
      rows.load(own, row, at, 0);
      best = own[0] < best ? own[0] : best;
    }
  };
  take_each(start, aligned);
  for (I first = threadIdx.x; first < vectors; first += 4 * 256) {
    const auto vector = [&](int i) { return min(first + 256 * i, vectors - 1); };
    Vector<E, N> loaded[4];
    UNROLLED(i, 4) loaded[i] = ((const Vector<E, N>*)(line + aligned))[vector(i)];
    UNROLLED(i, 4) UNROLLED(lane, N) {
      const Entry own = rows.entry_of(loaded[i].lane[lane], aligned + vector(i) * N + lane);
      if (own.key < best.key) best = own;
    }
  }
  take_each(aligned + vectors * N, end);
  Key key[] = {best.key};
  combine_threads<Min<Key>>(key, 256, 1, true);
  I position[] = {best.key == key[0] ? best.position : I(rows.positions)};
  combine_threads<Min<I>>(position, 256, 1, threadIdx.x == 0);
  if (threadIdx.x == 0) out[blockIdx.x] = {key[0], position[0]};
}
