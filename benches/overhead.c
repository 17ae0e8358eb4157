/* Prints the microseconds that one addition of two small arrays takes from C.
 *
 *     overhead cpu|gpu
 */
#define _POSIX_C_SOURCE 199309L
#include <mxnet/c_api.h>
#include <nnvm/c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 25, CALLS = 20000 };

static void check(int status) {
  if (status != 0) {
    fprintf(stderr, "%s\n", MXGetLastError());
    exit(1);
  }
}

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static int compare(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

/* The median over the rounds. Without `into`, each call makes a new array, which is then freed. */
static double time_addition(NDArrayHandle x, NDArrayHandle into) {
  OpHandle add;
  check(NNGetOpHandle("broadcast_add", &add));
  double times[ROUNDS];
  for (int round = 0; round < ROUNDS; ++round) {
    double start = microseconds();
    for (int call = 0; call < CALLS; ++call) {
      NDArrayHandle inputs[] = {x, x}, *outputs = into ? &into : NULL;
      int count = into != NULL;
      check(MXImperativeInvoke(add, 2, inputs, &count, &outputs, 0, NULL, NULL));
      if (!into) check(MXNDArrayFree(outputs[0]));
    }
    check(MXNDArrayWaitAll());
    times[round] = (microseconds() - start) / CALLS;
  }
  qsort(times, ROUNDS, sizeof *times, compare);
  return times[ROUNDS / 2];
}

int main(int argc, char **argv) {
  const int device = argc > 1 && strcmp(argv[1], "gpu") == 0 ? 2 : 1;
  const uint32_t shape[] = {16};
  const float values[16] = {1, 2, 3};
  NDArrayHandle x, y;
  check(MXNDArrayCreate(shape, 1, device, 0, 0, &x));
  check(MXNDArrayCreate(shape, 1, device, 0, 0, &y));
  check(MXNDArraySyncCopyFromCPU(x, values, 16));
  printf("A small addition from C: %.2f us into an existing array, ", time_addition(x, y));
  printf("%.2f us into a new one\n", time_addition(x, NULL));
  check(MXNDArrayFree(x));
  check(MXNDArrayFree(y));
  return 0;
}
