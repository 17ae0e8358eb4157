/* Prints the most that this CPU's cores can do together: float32 arithmetic, and memory traffic.
 * Build it with -O3 -march=native -fopenmp.
 */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __AVX512F__
enum { LANES = 16 };
#elif defined(__AVX__)
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif
/* Twelve independent sums hide the latency of a multiply-add, and fit in the registers. */
enum { SUMS = 12, STEPS = 20000000, ELEMENTS = 1 << 26, ROUNDS = 9 };

typedef float Vector __attribute__((vector_size(LANES * sizeof(float))));
static volatile Vector opaque;

static double operations_a_second(void) {
  const double start = omp_get_wtime();
#pragma omp parallel
  {
    const Vector factor = opaque, term = opaque;
    Vector sums[SUMS];
    for (int i = 0; i < SUMS; ++i) sums[i] = opaque;
    for (int step = 0; step < STEPS; ++step)
      for (int i = 0; i < SUMS; ++i) sums[i] = sums[i] * factor + term;
    for (int i = 0; i < SUMS; ++i) opaque = sums[i];
  }
  return 2.0 * LANES * SUMS * STEPS * omp_get_max_threads() / (omp_get_wtime() - start);
}

static double bytes_a_second(float *values) {
  const double start = omp_get_wtime();
#pragma omp parallel for
  for (int i = 0; i < ELEMENTS; ++i) values[i] += 1;
  return 2.0 * ELEMENTS * sizeof *values / (omp_get_wtime() - start);
}

static double larger(double a, double b) { return a > b ? a : b; }

int main(void) {
  float *values = calloc(ELEMENTS, sizeof *values);
  if (!values) {
    perror("limits");
    return 1;
  }
  double operations = 0, bytes = 0;
  for (int round = 0; round < ROUNDS; ++round) {
    operations = larger(operations, operations_a_second());
    bytes = larger(bytes, bytes_a_second(values));
  }
  printf("The CPU's limits: %.0f GFLOP/s, ", operations / 1e9);
  printf("and %.1f GB/s read and written\n", bytes / 1e9);
  free(values);
  return 0;
}
