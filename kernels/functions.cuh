// Helpers of the scalar functions. crates/ir/src/special.rs explains the special ones.

template <class T> INLINE T with_sign_of(T rest, T divisor) {
  return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

INLINE int64 common_divisor(int64 first, int64 second) {
  uint64 a = first < 0 ? -uint64(first) : first, b = second < 0 ? -uint64(second) : second;
  while (b) {
    const uint64 rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

INLINE int64 integer_power(int64 base, int64 exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint64 power = 1, factor = base;
  for (uint64 bits = exponent < 0 ? -uint64(exponent) : exponent; bits; bits >>= 1, factor *= factor) {
    if (bits & 1) power *= factor;
  }
  return power;
}

INLINE double hurwitz_zeta(double s, double x) {
  const double bernoulli[] = {1.0 / 12,       -1.0 / 720,     1.0 / 30240,
                              -1.0 / 1209600, 1.0 / 47900160, -691.0 / 1307674368000};
  const auto power = [s](double x) { return s == 1 ? 1 / x : pow(x, -s); };
  double total = 0;
  for (; x < 12; ++x) total += power(x);
  total += power(x) / 2 + (s == 1 ? -log(x) : pow(x, 1 - s) / (s - 1));
  double derivative = s * power(x) / x, next = s + 1;
  for (int k = 0; k < 6; ++k, next += 2) {
    total += bernoulli[k] * derivative;
    derivative *= next * (next + 1) / (x * x);
  }
  return total;
}

inline __device__ __noinline__ double polygamma(double x, double order) {
  if (order == 0 && x <= 0 && x == floor(x)) return __longlong_as_double(0x7ff0000000000000);
  const double parity = fmod(order, 2.0) == 0 ? 1 : -1, s = order + 1, fraction = x - floor(x);
  const double zeta =
      x < 0 ? hurwitz_zeta(s, fraction) + parity * (hurwitz_zeta(s, 1 - x) - hurwitz_zeta(s, 1 - fraction))
            : hurwitz_zeta(s, x);
  return -parity * tgamma(s) * zeta;
}

// The polynomial is fitted to the logarithm of the tail. It is within 2e-7, at half the cost of erf.
INLINE float normal_cdf(float x) {
  const float fitted[] = {-1.214648e-6f, 2.0200332e-5f, -9.716445e-5f, -3.4426627e-4f, 7.320402e-3f, -0.052661248f, -0.4591594f, -1.1511099f, -1};
  float power = fitted[0], tail;
  UNROLLED(i, 8) power = fma(power, fabs(x), fitted[i + 1]);
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(tail) : "f"(power));
  return x < 0 ? tail : 1 - tail;
}

INLINE double normal_cdf(double x) { return erf(x * 0.7071067811865476) * 0.5 + 0.5; }

// CUDA's forms of these can miss a whole result by a last bit, which an integer dtype then truncates.
template <class T> INLINE T binary_log(T x) {
  int exponent;
  return frexp(x, &exponent) == T(0.5) ? T(exponent - 1) : log2(x);
}

template <class T> INLINE T decimal_log(T x) {
  const T y = log10(x), whole = rint(y);
  if (!(fabs(y - whole) < T(1e-4) && 0 <= whole && whole <= 22)) return y;
  double power = 1;
  for (int i = 0; i < int(whole); ++i) power *= 10;
  return power == x ? whole : y;
}

template <class T> INLINE T cube_root(T x) {
  const T y = cbrt(x), whole = rint(y);
  return whole * whole * whole == x ? whole : y;
}

template <class T> INLINE T gamma_function(T x) {
  if (!(1 <= x && x <= 23 && x == rint(x))) return tgamma(x);
  double factorial = 1;
  for (int i = 2; i < int(x); ++i) factorial *= i;
  return T(factorial);
}
