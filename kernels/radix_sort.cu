// Sorts long rows by one byte of their keys at a time, from the lowest. Each pass reads and writes the
// entries once: a tile learns where its entries go from what the earlier tiles have posted.

constexpr int PASSES = sizeof(Key);
typedef Unsigned<sizeof(I)>::Type Count;

INLINE int digit_of(Entry entry, int pass) { return entry.key >> 8 * pass & 255; }

// Adds up [rows, PASSES, 256] counts of digits. A block takes `chunk` entries of a row.
KERNEL count_digits(Rows rows, Count* counts, int64 chunk) {
  __shared__ unsigned seen[PASSES][256];
  const I chunks = (rows.n + chunk - 1) / chunk, row = blockIdx.x / chunks, start = blockIdx.x % chunks * I(chunk);
  UNROLLED(pass, PASSES) seen[pass][threadIdx.x] = 0;
  __syncthreads();
  for (I first = start + threadIdx.x; first < min(start + I(chunk), I(rows.n)); first += TILE) {
    Entry own[ITEMS];
    rows.load(own, row, first, 256);
    UNROLLED(i, ITEMS) UNROLLED(pass, PASSES) {
      if (first + 256 * i < I(rows.n)) atomicAdd(&seen[pass][digit_of(own[i], pass)], 1u);
    }
  }
  __syncthreads();
  UNROLLED(pass, PASSES) {
    if (const Count count = seen[pass][threadIdx.x]) atomicAdd(counts + (row * PASSES + pass) * 256 + threadIdx.x, count);
  }
}

// A bit for each pass whose digits differ in the row. One pass runs in any case.
INLINE unsigned needed_passes(const Count* counts, Count n) {
  Count own[PASSES];
  UNROLLED(pass, PASSES) own[pass] = counts[pass * 256 + threadIdx.x];
  unsigned needed = 0;
  UNROLLED(pass, PASSES) needed |= !__syncthreads_or(own[pass] == n) << pass;
  return max(needed, 1u);
}

// The lanes of the warp that have the same digit.
INLINE unsigned peers_of(int digit) {
  unsigned peers = ~0u;
  UNROLLED(bit, 8) {
    const unsigned with_bit = __ballot_sync(~0u, digit >> bit & 1);
    peers &= digit >> bit & 1 ? with_bit : ~with_bit;
  }
  return peers;
}

// A posted count covers one tile, or all the row's tiles up to that one. It is 0 until it is posted.
constexpr Count ONE_TILE = Count(1) << (8 * sizeof(Count) - 2), ALL_TILES = 2 * ONE_TILE;

// How many entries of the row's earlier tiles have this thread's digit.
INLINE Count count_earlier(volatile Count* posted, I tile) {
  Count total = 0;
  for (Count word = 0; tile > 0 && !(word & ALL_TILES); --tile) {
    do word = posted[(tile - 1) * 256];
    while (word == 0);
    total += word % ONE_TILE;
  }
  return total;
}

// The passes alternate between the two halves of `buffers`, and the last one writes the positions, or
// if those are null the values. `posted` starts as zeros: 256 for a counter of blocks, and 256 for each tile.
ROOMY_KERNEL sort_by_digit(Rows rows, Entry* buffers, int64* positions, E* values, const Count* counts,
                           Count* posted, int64 k, int64 pass) {
  __shared__ Entry sorted[TILE];
  __shared__ int of_warps[8][256];
  __shared__ I shifts[256];
  const int thread = threadIdx.x, lane = thread % 32, warp = thread / 32;
  const I tiles = (rows.n + TILE - 1) / TILE, block = take_ticket((unsigned*)posted), row = block / tiles, tile = block % tiles;
  counts += row * PASSES * 256;
  const unsigned needed = needed_passes(counts, rows.n);
  if (!(needed >> pass & 1)) return;
  const int done = __popc(needed & ((1 << pass) - 1)), present = min(I(TILE), I(rows.n) - tile * TILE);
  if (done > 0) rows.entries = buffers + (done + 1) % 2 * rows.count * rows.n;

  // A warp takes a stretch of the tile, and ranks each entry among those of it with the same digit.
  Entry own[ITEMS];
  int ranks[ITEMS];
  rows.load(own, row, tile * TILE + warp * ITEMS * 32 + lane, 32);
  UNROLLED(other, 8) of_warps[other][thread] = 0;
  __syncthreads();
  UNROLLED(i, ITEMS) {
    const int digit = digit_of(own[i], pass);
    const unsigned peers = peers_of(digit);
    ranks[i] = of_warps[warp][digit] + __popc(peers & ((1u << lane) - 1));
    __syncwarp();
    if (peers >> lane == 1) of_warps[warp][digit] = ranks[i] + 1;
    __syncwarp();
  }
  __syncthreads();

  // From here on, a thread keeps the accounts of one digit. Only a row's last tile has padding.
  int count = 0;
  UNROLLED(other, 8) count += of_warps[other][thread];
  volatile Count* of_row = posted + (1 + row * tiles) * 256 + thread;
  of_row[tile * 256] = ONE_TILE | count;
  const int in_tile = sum_before(count);
  int start = in_tile;
  UNROLLED(other, 8) {
    const int of_warp = of_warps[other][thread];
    of_warps[other][thread] = start;
    start += of_warp;
  }
  const Count in_row = sum_before(counts[pass * 256 + thread]);
  UNROLLED(i, ITEMS) sorted[of_warps[warp][digit_of(own[i], pass)] + ranks[i]] = own[i];
  const Count earlier = count_earlier(of_row, tile);
  of_row[tile * 256] = ALL_TILES | (earlier + count);
  shifts[thread] = I(in_row + earlier) - in_tile;
  __syncthreads();

  const bool is_last = needed >> pass == 1;
  Entry* to = buffers + done % 2 * rows.count * rows.n + row * I(rows.n);
  for (int i = thread; i < present; i += 256) {
    const Entry entry = sorted[i];
    const I at = shifts[digit_of(entry, pass)] + i;
    if (!is_last) to[at] = entry;
    else if (at < I(k) && positions) positions[row * I(k) + at] = entry.position;
    else if (at < I(k)) values[row * I(k) + at] = rows.value_of(entry, row);
  }
}
