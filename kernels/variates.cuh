// Philox4x32-10, and the same draws as crates/ir/src/variates.rs makes, where they are explained.

INLINE uint4 philox(uint4 counter, uint2 key) {
  for (int round = 0; round < 10; ++round) {
    const uint64 first = uint64(counter.x) * 0xD2511F53, second = uint64(counter.z) * 0xCD9E8D57;
    counter = make_uint4(unsigned(second >> 32) ^ counter.y ^ key.x, unsigned(second),
                         unsigned(first >> 32) ^ counter.w ^ key.y, unsigned(first));
    key = make_uint2(key.x + 0x9E3779B9, key.y + 0xBB67AE85);
  }
  return counter;
}

INLINE ulonglong2 seeded_bits(uint64 seed, unsigned position) {
  const uint4 words = philox(make_uint4(position, 0, 0, 0), make_uint2(seed, seed >> 32));
  return make_ulonglong2(uint64(words.x) << 32 | words.y, uint64(words.z) << 32 | words.w);
}

INLINE double2 seeded_uniforms(uint64 seed, unsigned position) {
  const ulonglong2 bits = seeded_bits(seed, position);
  return make_double2((double(bits.x >> 12) + 0.5) * 0x1p-52, (double(bits.y >> 12) + 0.5) * 0x1p-52);
}

INLINE uint64 variate_below(uint64 bound, uint64 seed) {
  const ulonglong2 bits = seeded_bits(seed, 0);
  const uint64 middle = bits.x * bound;
  return __umul64hi(bits.x, bound) + (middle + __umul64hi(bits.y, bound) < middle);
}

INLINE double gamma_variate(double shape, uint64 seed) {
  if (!(shape > 0 && isfinite(shape))) return shape < 0 ? nan("") : shape;
  const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  for (unsigned position = 0;; position += 2) {
    const double2 polar = seeded_uniforms(seed, position), other = seeded_uniforms(seed, position + 1);
    const double normal = sqrt(-2 * log(polar.x)) * cospi(2 * polar.y);
    const double root = 1 + normal / sqrt(9 * d), v = root * root * root;
    if (v > 0 && log(other.x) < normal * normal / 2 + d * (1 - v + log(v))) {
      return d * v * (shape < 1 ? pow(other.y, 1 / shape) : 1);
    }
  }
}

INLINE double poisson_variate(double mean, uint64 seed) {
  if (!(mean > 0 && isfinite(mean))) return mean < 0 ? nan("") : mean;
  if (mean < 10) {
    double count = 0, mass = exp(-mean), rest = seeded_uniforms(seed, 0).x;
    while (rest > mass && mass > 1e-18) {
      rest -= mass;
      mass *= mean / ++count;
    }
    return count;
  }
  const double b = 0.931 + 2.53 * sqrt(mean), a = 0.02483 * b - 0.059;
  for (unsigned position = 0;; ++position) {
    const double2 drawn = seeded_uniforms(seed, position);
    const double u = drawn.x, v = drawn.y, margin = fmin(u, 1 - u);
    const double count = floor((2 * a / margin + b) * (u - 0.5) + mean + 0.43);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return count;
    const double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    if (count >= 0 && log(height) <= count * log(mean) - mean - lgamma(count + 1)) return count;
  }
}

// One of a run's streams of uniform numbers: the same ones as crates/cpu/src/random.rs gives.
template <class E> struct Uniform {
  // Integers have 16 bits.
  static constexpr int PER_COUNTER = E(0.5) == 0 ? 8 : 16 / sizeof(E);
  uint64 stream, seed, run;

  INLINE uint4 bits(uint64 position) const {
    const uint64 counter = position / PER_COUNTER;
    return philox(make_uint4(counter, counter >> 32 | stream << 8, run, run >> 32), make_uint2(seed, seed >> 32));
  }

  static INLINE E fraction(uint4 bits, int which) {
    const bool is_upper = which >= PER_COUNTER / 2;
    const unsigned first = is_upper ? bits.z : bits.x, second = is_upper ? bits.w : bits.y;
    if (PER_COUNTER == 8) return (which / 2 % 2 ? second : first) >> which % 2 * 16 & 0xFFFF;
    if (sizeof(E) == 4) return ((which % 2 ? second : first) >> 8) * 0x1p-24f;
    return ((uint64(first) << 32 | second) >> 11) * 0x1p-53;
  }

  INLINE E at(uint64 position) const { return fraction(bits(position), position % PER_COUNTER); }

  // Adjacent numbers, from a multiple of N on.
  template <int N> INLINE Vector<E, N> from(uint64 first) const {
    Vector<E, N> numbers;
    uint4 drawn;
    UNROLLED(lane, N) {
      if (lane % PER_COUNTER == 0) drawn = bits(first + lane);
      numbers.lane[lane] = fraction(drawn, (N < PER_COUNTER ? first + lane : lane) % PER_COUNTER);
    }
    return numbers;
  }
};
