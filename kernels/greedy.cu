// Greedy selection, in rounds that each decide on one tile of every list.

// crates/cuda/src/greedy.rs agrees.
constexpr int TILE = 256, WORDS = TILE / 32;

// A box (group, left, top, right, bottom), or a cell (row, column).
struct Item { T field[5]; };

// A bit for each item of a tile.
typedef Vector<unsigned, WORDS> Bits;

struct Lists {
  const E* items;
  int64 fields, n;
  double limit;

  // The last item stands in for those past the end.
  INLINE Item get(I list, I position) const {
    Item item = {};
    UNROLLED(f, 5) {
      if (f < fields) item.field[f] = widen(items[(list * I(fields) + f) * I(n) + min(position, I(n) - 1)]);
    }
    return item;
  }

  INLINE bool conflict(const Item& first, const Item& second) const {
    const T *a = first.field, *b = second.field;
    if (fields == 2) return a[0] == b[0] || a[1] == b[1];
    const auto area = [](const T* box) { return (box[3] - box[1]) * (box[4] - box[2]); };
    const auto shared = [&](int at) { return max(min(a[at + 2], b[at + 2]) - max(a[at], b[at]), T(0)); };
    const T both = shared(1) * shared(2);
    return a[0] == b[0] && (both > 0 || limit < 0) && both / (area(a) + area(b) - both) > T(limit);
  }
};

// For each eligible item, finds the earlier ones of its tile that it conflicts with. A block takes a word of
// a tile's bits.
KERNEL find_conflicts(Lists lists, const E* eligible, Bits* conflicts, bool* is_alive) {
  __shared__ Item others[32];
  const I tiles = (lists.n + TILE - 1) / TILE, word = blockIdx.x % WORDS, block = blockIdx.x / WORDS;
  const I list = block / tiles, start = block % tiles * TILE, at = start + threadIdx.x;
  if (threadIdx.x < 32) others[threadIdx.x] = lists.get(list, at + 32 * word);
  __syncthreads();
  if (at >= I(lists.n)) return;
  const bool is_eligible = widen(eligible[list * I(lists.n) + at]) != 0;
  if (word == 0) is_alive[list * I(lists.n) + at] = is_eligible;
  if (!is_eligible) return;
  const Item own = lists.get(list, at);
  unsigned bits = 0;
  for (int other = 0; other < min(32, int(threadIdx.x) - 32 * int(word)); ++other) bits |= unsigned(lists.conflict(others[other], own)) << other;
  conflicts[list * I(lists.n) + at].lane[word] = bits;
}

// Whether this thread's item is kept. Each step settles at least the next item, and a step that changes
// nothing has settled them all.
INLINE bool decide(bool is_alive, const Bits& conflicts, unsigned* kept) {
  for (bool is_kept = is_alive;;) {
    const unsigned of_warp = __ballot_sync(~0u, is_kept);
    if (threadIdx.x % 32 == 0) kept[threadIdx.x / 32] = of_warp;
    __syncthreads();
    unsigned struck_by = 0;
    UNROLLED(word, WORDS) struck_by |= conflicts.lane[word] & kept[word];
    const bool was_kept = is_kept;
    is_kept = is_alive && struck_by == 0;
    if (!__syncthreads_or(is_kept != was_kept)) return is_kept;
  }
}

// Each of a list's `blocks` decides on the round's tile. The first stores that, and each of the others
// strikes out what conflicts with it among `width` later items.
KERNEL greedy_round(Lists lists, const Bits* conflicts, bool* is_alive, E* out, int64 round, int64 blocks, int64 width) {
  __shared__ Item tile[TILE];
  __shared__ unsigned kept[WORDS];
  const int thread = threadIdx.x, share = thread / int(width);
  const I n = lists.n, list = blockIdx.x / I(blocks), block = blockIdx.x % I(blocks);
  const I at = round * TILE + thread, later = (round + 1) * TILE + (block - 1) * I(width) + thread % int(width);
  const bool is_open = block > 0 && later < n && is_alive[list * n + later];
  if (!__syncthreads_or(is_open) && block > 0) return;

  const bool may_stay = at < n && is_alive[list * n + at];
  tile[thread] = lists.get(list, at);
  const Item own = lists.get(list, is_open ? later : 0);
  const bool is_kept = decide(may_stay, may_stay ? conflicts[list * n + at] : Bits{}, kept);
  if (block == 0 && at < n) out[list * n + at] = narrow<E>(T(is_kept));
  if (!is_open) return;
  for (int word = share; word < WORDS; word += TILE / int(width)) {
    for (unsigned bits = kept[word]; bits; bits &= bits - 1) {
      if (!lists.conflict(tile[32 * word + __ffs(bits) - 1], own)) continue;
      is_alive[list * n + later] = false;
      return;
    }
  }
}
