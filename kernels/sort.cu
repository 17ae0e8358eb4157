// A merge sort of each row of [rows, n], of which only the first k positions are wanted. Sorted runs
// start at multiples of their length in the row, and only their first k entries are kept.

// The length of the first runs, and what one thread merges. crates/cuda/src/sort.rs agrees.
#define RUN 16

// No two entries of a row are equal, which makes the sort stable.
struct alignas(16) Entry {
  int64 key, position;

  INLINE bool operator<(const Entry& other) const {
    return key < other.key || (key == other.key && position < other.position);
  }
};

// An integer in the element's order: zeros are equal, and NaN is the largest.
INLINE int64 key_of(int64 x) { return x; }
INLINE int64 key_of(double x) {
  const int64 size = __double_as_longlong(x) & highest<int64>();
  return x != x ? highest<int64>() : x < 0 ? -size : size;
}
INLINE int64 key_of(float x) { return key_of(double(x)); }

// Each element finds its place in its run by counting those that come before it.
KERNEL sort_runs(const E* in, Entry* out, int64 rows, int64 n, int64 descending) {
  FOR_EACH(I, i, rows * n) {
    const I position = i % I(n), row = i - position, first = position / RUN * RUN;
    const auto entry = [&](I at) { return Entry{key_of(widen(in[row + at])) ^ -descending, at}; };
    const Entry own = entry(position);
    I place = first;
    for (I other = first; other < min(first + RUN, I(n)); ++other) place += entry(other) < own;
    out[row + place] = own;
  }
}

// Merges pairs of runs. A thread searches for where its part of the result starts in each of the two.
KERNEL merge_runs(const Entry* in, Entry* out, int64 rows, int64 n, int64 k, int64 run) {
  const int64 parts = (n + RUN - 1) / RUN;
  FOR_EACH(int64, part, rows * parts) {
    const int64 row = part / parts * n, start = part % parts * RUN;
    const int64 skipped = start & (2 * run - 1), pair = start - skipped;
    const int64 lefts = min(min(run, n - pair), k), rights = min(min(run, max(n - pair - run, 0LL)), k);
    const int64 end = min(min(skipped + RUN, lefts + rights), k);
    if (skipped >= end) continue;
    const Entry *left = in + row + pair, *right = left + run;
    int64 i = max(skipped - rights, 0LL), high = min(skipped, lefts);
    while (i < high) {
      const int64 middle = (i + high) / 2;
      if (left[middle] < right[skipped - 1 - middle]) i = middle + 1;
      else high = middle;
    }
    for (int64 j = skipped - i, at = skipped; at < end; ++at) {
      const bool from_left = j == rights || (i < lefts && left[i] < right[j]);
      out[row + pair + at] = from_left ? left[i++] : right[j++];
    }
  }
}

KERNEL leading_positions(const Entry* in, int64* out, int64 rows, int64 n, int64 k) {
  FOR_EACH(I, i, rows * k) out[i] = in[i / I(k) * I(n) + i % I(k)].position;
}
