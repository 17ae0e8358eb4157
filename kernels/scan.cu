// Running sums along the middle axis of [a, n, b].

struct Lines {
  int64 a, n, b, reverse;

  INLINE I locate(I line, I step) const {
    return line / I(b) * I(n * b) + line % I(b) + (reverse ? I(n) - 1 - step : step) * I(b);
  }
};

// A thread for each line: right when there are many lines side by side, or short ones.
KERNEL scan_by_thread(const E* __restrict__ in, E* __restrict__ out, Lines lines) {
  FOR_EACH(I, line, lines.a * lines.b) {
    T total = 0;
#pragma unroll 4
    for (I step = 0; step < I(lines.n); ++step) {
      const I at = lines.locate(line, step);
      out[at] = narrow<E>(total += widen(in[at]));
    }
  }
}

// A total that one block leaves for later ones. Each word has half of it, and is 0 until it is posted.
struct alignas(16) Posted {
  volatile uint64 words[2];

  union Halves { T total; unsigned bits[2]; };

  INLINE void post(T total) {
    const Halves halves = {total};
    UNROLLED(i, sizeof(T) / 4) words[i] = 1ULL << 32 | halves.bits[i];
  }

  INLINE T await() const {
    Halves halves;
    UNROLLED(i, sizeof(T) / 4) {
      uint64 word;
      do word = words[i];
      while (word == 0);
      halves.bits[i] = word;
    }
    return halves.total;
  }
};

// The sum of a line's earlier tiles. Each tile posts its total, and the last of each 256 that of its group.
// The order of the additions is fixed, so that every run rounds alike.
INLINE T sum_of_earlier_tiles(Posted* of_tiles, Posted* of_groups, I tile, T own_total) {
  const int thread = threadIdx.x, place = tile % 256;
  if (thread == 255) of_tiles[tile].post(own_total);
  T total[] = {thread < place ? of_tiles[tile - place + thread].await() : T(0)};
  // The last tile of a group must not wait for earlier groups before it posts, or all would run in turn.
  if (place == 255) {
    T in_group[] = {total[0]};
    combine_threads<Sum<T>>(in_group, 256, 1, true);
    if (thread == 255) of_groups[tile / 256].post(in_group[0] + own_total);
  }
  for (I group = thread; group < tile / 256; group += 256) total[0] += of_groups[group].await();
  combine_threads<Sum<T>>(total, 256, 1, true);
  return total[0];
}

// A block for each tile of a line, in which a thread sums LANES adjacent elements. If a line has several
// tiles, `posted` has room for a counter, and then for twice as many totals as there are tiles.
KERNEL_OF(256, 24 / sizeof(T))
scan_by_tile(const E* in, E* out, Posted* posted, Lines lines) {
  // The gaps put the threads' elements in different banks.
  __shared__ T room[256 * LANES + 8 * LANES];
  const auto element = [&](int at) -> T& { return room[at + at / 32]; };
  const I count = lines.a * lines.b, tiles = (lines.n + 256 * LANES - 1) / (256 * LANES);
  const I block = tiles > 1 ? take_ticket((unsigned*)posted) : I(blockIdx.x), line = block % count, tile = block / count;
  const I first = tile * 256 * LANES + threadIdx.x, start = lines.locate(line, 0);
  const I stride = lines.reverse ? -lines.b : lines.b;

  // What lies past the end repeats the last element, and is added to nothing that is stored.
  E own[LANES];
  UNROLLED(i, LANES) own[i] = in[start + min(first + 256 * i, I(lines.n) - 1) * stride];
  // The blocks that run together wait for one another, so meanwhile the tiles of those after them are brought into the cache.
  const I AHEAD = 400, later = (tile + (AHEAD + count - 1) / count) * 256 * LANES + threadIdx.x * LANES;
  if (lines.b == 1 && later < I(lines.n)) asm volatile("prefetch.global.L2 [%0];" ::"l"(in + start + later * stride));
  UNROLLED(i, LANES) element(256 * i + threadIdx.x) = widen(own[i]);
  __syncthreads();
  T total = 0;
  UNROLLED(i, LANES) total += element(threadIdx.x * LANES + i);
  T before = sum_before(total);
  if (tiles > 1) {
    Posted* of_line = posted + 1 + 2 * line * tiles;
    before += sum_of_earlier_tiles(of_line, of_line + tiles, tile, before + total);
  }
  UNROLLED(i, LANES) element(threadIdx.x * LANES + i) = before += element(threadIdx.x * LANES + i);
  __syncthreads();
  UNROLLED(i, LANES) {
    if (first + 256 * i < I(lines.n)) out[start + (first + 256 * i) * stride] = narrow<E>(element(256 * i + threadIdx.x));
  }
}
