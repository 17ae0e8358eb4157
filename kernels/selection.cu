// Greedy selection, and pooling over regions.

// The items that one block decides on. crates/cuda/src/greedy.rs agrees.
#define TILE 256

// A box (group, left, top, right, bottom), or a cell (row, column).
struct Item { T field[5]; };

INLINE T area(const T* box) { return (box[3] - box[1]) * (box[4] - box[2]); }

INLINE bool conflict(const T* a, const T* b, bool boxes, T limit) {
  if (!boxes) return a[0] == b[0] || a[1] == b[1];
  const auto shared = [&](int at) { return max(min(a[at + 2], b[at + 2]) - max(a[at], b[at]), T(0)); };
  const T both = shared(1) * shared(2);
  return a[0] == b[0] && both / (area(a) + area(b) - both) > limit;
}

// One round of the selection, with a block for each tile from number `round` on, in each list. What
// the tile before `round` kept strikes out items in all of them. Nothing earlier can then touch
// tile `round`, so its block goes through it in order.
KERNEL greedy_round(const E* eligible, const E* items, E* kept, int64 fields, int64 n, int64 round,
                    double limit) {
  __shared__ Item tile[TILE];
  __shared__ bool alive[TILE];
  const int64 tiles = (n + TILE - 1) / TILE - round, list = blockIdx.x / tiles;
  const int thread = threadIdx.x;
  const int64 at = (round + blockIdx.x % tiles) * TILE + thread;
  const auto load = [&](int64 position) {
    Item item = {};
#pragma unroll
    for (int f = 0; f < 5; ++f)
      if (f < fields) item.field[f] = widen(items[(list * fields + f) * n + position]);
    return item;
  };
  const Item own = load(min(at, n - 1));
  const auto is_struck_by = [&](int other) { return conflict(tile[other].field, own.field, fields == 5, T(limit)); };

  bool stays = at < n && widen((round == 0 ? eligible : kept)[list * n + at]) != 0;
  if (round > 0) {
    const int64 earlier = (round - 1) * TILE + thread;
    tile[thread] = load(earlier);
    alive[thread] = widen(kept[list * n + earlier]) != 0;
    __syncthreads();
    for (int other = 0; stays && other < TILE; ++other) stays = !(alive[other] && is_struck_by(other));
    __syncthreads();
  }
  if (blockIdx.x % tiles == 0) {
    tile[thread] = own;
    alive[thread] = stays;
    __syncthreads();
    for (int other = 0; other < TILE; ++other) {
      if (!alive[other]) continue;
      if (stays && thread > other && is_struck_by(other)) alive[thread] = stays = false;
      __syncthreads();
    }
  }
  if (at < n) kept[list * n + at] = narrow<E>(T(stays));
}

// Images of shape [n, height, width, channels], and m regions (image, top, bottom, left, right).
struct Regions {
  int64 n, height, width, channels, m;

  // Calls `visit` with the position of each pixel in the region of result i.
  template <class F> INLINE void for_pixels(const int64* regions, I i, F visit) const {
    const int64* region = regions + i / I(channels) * 5;
    const auto within = [&](int at, int64 size) { return I(min(max(region[at], 0LL), size)); };
    const I top = within(0, n - 1) * I(height), bottom = within(2, height);
    const I left = within(3, width), right = within(4, width);
    for (I y = within(1, height); y < bottom; ++y)
      for (I x = left; x < right; ++x) visit((top + y) * I(width) + x);
  }
};

KERNEL region_sum(const E* images, const int64* regions, E* out, Regions r) {
  FOR_EACH(I, i, r.m * r.channels) {
    const E* channel = images + i % I(r.channels);
    T total = 0;
    r.for_pixels(regions, i, [&](I pixel) { total += widen(channel[pixel * I(r.channels)]); });
    out[i] = narrow<E>(total);
  }
}

KERNEL region_arg_max(const E* images, const int64* regions, int64* out, Regions r) {
  FOR_EACH(I, i, r.m * r.channels) {
    const E* channel = images + i % I(r.channels);
    T maximum = 0;
    I found = -1;
    r.for_pixels(regions, i, [&](I pixel) {
      const T x = widen(channel[pixel * I(r.channels)]);
      if (found < 0 || x > maximum || maximum != maximum) maximum = x, found = pixel;
    });
    out[i] = found;
  }
}
