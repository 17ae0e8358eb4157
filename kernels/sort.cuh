// What the sorts work on. crates/cuda/src/sort.rs agrees on the sizes and the orders.

template <int BYTES> struct Unsigned { typedef unsigned Type; };
template <> struct Unsigned<8> { typedef uint64 Type; };
typedef Unsigned<sizeof(T)>::Type Key;

// No two entries of a row are equal, which makes every sort stable.
struct alignas(sizeof(Key) + sizeof(I) > 8 ? 16 : 8) Entry {
  Key key;
  I position;

  INLINE bool operator<(const Entry& other) const {
    return key < other.key || (key == other.key && position < other.position);
  }
};

// The entries that a thread holds, and those of a block.
constexpr int ITEMS = 128 / sizeof(Entry), TILE = 256 * ITEMS;

// An integer in the order of elements other than NaN, in which zeros are equal.
template <class Bits> constexpr Bits SIGN = Bits(1) << (8 * sizeof(Bits) - 1);
INLINE unsigned key_of(float x) { return x < 0 ? ~__float_as_uint(x) : __float_as_uint(x) | SIGN<unsigned>; }
INLINE uint64 key_of(double x) { return x < 0 ? ~__double_as_longlong(x) : __double_as_longlong(x) | SIGN<uint64>; }
INLINE uint64 key_of(int64 x) { return x ^ SIGN<uint64>; }

// The element that has a key.
INLINE Key float_bits(Key key) { return key & SIGN<Key> ? key ^ SIGN<Key> : ~key; }
INLINE float element_of(Key key, float) { return __uint_as_float(float_bits(key)); }
INLINE double element_of(Key key, double) { return __longlong_as_double(float_bits(key)); }
INLINE int64 element_of(Key key, int64) { return key ^ SIGN<Key>; }

enum Order { ASCENDING, DESCENDING, ASCENDING_AFTER_NAN };

// Rows of n entries. If `entries` is null, they are made from the `values`, and n is `positions`.
struct Rows {
  const E* values;
  const Entry* entries;
  int64 count, n, positions, order;

  INLINE Entry entry_of(E value, I position) const {
    const Key flip = order == DESCENDING ? ~Key(0) : 0, of_nan = order == ASCENDING ? ~Key(0) : 0;
    return {widen(value) != widen(value) ? of_nan : key_of(widen(value)) ^ flip, position};
  }

  // The entries at `first` and at steps after it. Past the end of the row, they come after all others.
  template <int N> INLINE void load(Entry (&own)[N], I row, I first, int step) const {
    const auto at = [&](int i) { return row * I(n) + min(first + i * step, I(n) - 1); };
    if (entries) {
      UNROLLED(i, N) own[i] = entries[at(i)];
    } else {
      E loaded[N];
      UNROLLED(i, N) loaded[i] = values[at(i)];
      UNROLLED(i, N) own[i] = entry_of(loaded[i], first + i * step);
    }
    if (first + (N - 1) * step < I(n)) return;
    UNROLLED(i, N) {
      if (first + i * step >= I(n)) own[i] = {~Key(0), I(positions)};
    }
  }

  // A key gives its element back, except for the sign of a zero and the bits of a NaN.
  INLINE E value_of(Entry entry, I row) const {
    const T x = element_of(order == DESCENDING ? ~entry.key : entry.key, T());
    return x == 0 || x != x ? values[row * I(positions) + entry.position] : narrow<E>(x);
  }
};
