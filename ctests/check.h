/* What the C tests share: checks that stop at the first failure, and a few constructors. */
#ifndef CTESTS_CHECK_H_
#define CTESTS_CHECK_H_

#define _POSIX_C_SOURCE 200809L

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mxnet/c_api.h"
#include "mxnet/c_predict_api.h"
#include "nnvm/c_api.h"

enum { CPU = 1, GPU = 2, CPU_SHARED = 5 };
enum { FLOAT32 = 0, FLOAT64 = 1, INT32 = 4 };
enum { REQUEST_NULL = 0, REQUEST_WRITE = 1, REQUEST_ADD = 3 };

static inline void check_at(int holds, const char *file, int line, const char *claim) {
  if (holds) return;
  fprintf(stderr, "%s:%d: failed: %s\nlast error: %s\n", file, line, claim, MXGetLastError());
  exit(EXIT_FAILURE);
}

#define CHECK(claim) check_at(!!(claim), __FILE__, __LINE__, #claim)
#define OK(call) check_at((call) == 0, __FILE__, __LINE__, #call)
/* The call returns -1, and its message contains `cause`. */
#define FAILS(call, cause)                                                      \
  check_at((call) == -1 && strstr(MXGetLastError(), cause), __FILE__, __LINE__, \
           #call " is refused because of " #cause)

#ifndef __cplusplus /* The rest uses compound literals. */

#define LIST(type, ...) ((type[]){__VA_ARGS__})
#define COUNT(type, ...) (sizeof LIST(type, __VA_ARGS__) / sizeof(type))
/* Expands to two arguments: a count and a pointer. */
#define COUNTED(type, ...) COUNT(type, __VA_ARGS__), LIST(type, __VA_ARGS__)
#define STRINGS(...) LIST(const char *, __VA_ARGS__)
#define HANDLES(...) LIST(void *, __VA_ARGS__)
#define SHAPE(...) COUNTED(uint32_t, __VA_ARGS__)
#define FLOATS(...) COUNTED(float, __VA_ARGS__)
#define NAMES(...) COUNTED(const char *, __VA_ARGS__)
#define INPUTS(...) COUNTED(void *, __VA_ARGS__)
#define PARAMETER(key, value) 1, STRINGS(key), STRINGS(value)
#define NO_PARAMETERS 0, NULL, NULL

/* A number below 32768, from a sequence that is the same on every platform. */
static inline int next_random(unsigned *seed) {
  *seed = *seed * 1103515245 + 12345;
  return *seed >> 16 & 0x7fff;
}

static inline int equal(const char *got, const char *want) { return got && !strcmp(got, want); }

static inline int same_names(size_t count, const char **got, size_t wanted, const char **want) {
  for (size_t i = 0; i < count && i < wanted; i++) {
    if (!equal(got[i], want[i])) return 0;
  }
  return count == wanted;
}

/* The position of `name` among every `step`th entry, or -1. */
static inline int find(size_t count, const char **names, size_t step, const char *name) {
  for (size_t i = 0; i < count; i += step) {
    if (equal(names[i], name)) return (int)i;
  }
  return -1;
}

static inline int same_floats(const float *got, size_t count, const float *want) {
  for (size_t i = 0; i < count; i++) {
    if (!(fabsf(got[i] - want[i]) <= 1e-5f)) return 0;
  }
  return 1;
}

static inline NDArrayHandle array(uint32_t ndim, const uint32_t *shape, size_t count,
                                  const float *values) {
  NDArrayHandle made;
  OK(MXNDArrayCreate(shape, ndim, CPU, 0, 0, &made));
  OK(MXNDArraySyncCopyFromCPU(made, values, count));
  return made;
}

static inline int holds(NDArrayHandle handle, size_t count, const float *want) {
  float got[count];
  return MXNDArraySyncCopyToCPU(handle, got, count) == 0 && same_floats(got, count, want);
}

static inline int has_shape(NDArrayHandle handle, uint32_t ndim, const uint32_t *want) {
  uint32_t got_ndim;
  const uint32_t *got;
  OK(MXNDArrayGetShape(handle, &got_ndim, &got));
  return got_ndim == ndim && !memcmp(got, want, ndim * sizeof *want);
}

static inline void free_arrays(size_t count, NDArrayHandle *handles) {
  for (size_t i = 0; i < count; i++) OK(MXNDArrayFree(handles[i]));
}

static inline void free_symbols(size_t count, SymbolHandle *handles) {
  for (size_t i = 0; i < count; i++) OK(MXSymbolFree(handles[i]));
}

static inline OpHandle op(const char *name) {
  OpHandle found;
  OK(NNGetOpHandle(name, &found));
  return found;
}

/* Calls an operator that has one output. */
static inline NDArrayHandle invoke(const char *name, int count, NDArrayHandle *inputs,
                                   int parameters, const char **keys, const char **values) {
  int made = 0;
  NDArrayHandle *outputs = NULL;
  OK(MXImperativeInvoke(op(name), count, inputs, &made, &outputs, parameters, keys, values));
  CHECK(made == 1);
  return outputs[0];
}

static inline DataIterCreator iterator_creator(const char *wanted) {
  uint32_t count, arguments;
  DataIterCreator *all;
  const char *name, *help, **names, **types, **helps;
  OK(MXListDataIters(&count, &all));
  for (uint32_t i = 0; i < count; i++) {
    OK(MXDataIterGetIterInfo(all[i], &name, &help, &arguments, &names, &types, &helps));
    CHECK(*help && find(arguments, names, 1, "batch_size") >= 0);
    if (equal(name, wanted)) return all[i];
  }
  return NULL;
}

static inline SymbolHandle variable(const char *name) {
  SymbolHandle made;
  OK(MXSymbolCreateVariable(name, &made));
  return made;
}

/* A node called `name` over `input`, whose handle it frees. */
static inline SymbolHandle layer(const char *kind, const char *name, SymbolHandle input,
                                 uint32_t parameters, const char **keys, const char **values) {
  SymbolHandle made;
  OK(MXSymbolCreateAtomicSymbol(op(kind), parameters, keys, values, &made));
  OK(MXSymbolCompose(made, name, 1, NULL, &input));
  OK(MXSymbolFree(input));
  return made;
}

/* relu(data * dense_weight' + dense_bias), with two units. */
static inline SymbolHandle small_network(void) {
  SymbolHandle dense =
      layer("FullyConnected", "dense", variable("data"), PARAMETER("num_hidden", "2"));
  return layer("Activation", "act", dense, PARAMETER("act_type", "relu"));
}

/* Arguments for it, and what it then gives before and after the activation. */
#define SMALL_DATA FLOATS(1, 2, 3)
#define SMALL_WEIGHT FLOATS(1, 0, 2, -1, -1, 0)
#define SMALL_BIAS FLOATS(0.5f, 1)
#define SMALL_DENSE FLOATS(7.5f, -2)
#define SMALL_OUTPUT FLOATS(7.5f, 0)

static inline void small_arguments(NDArrayHandle arguments[3]) {
  arguments[0] = array(SHAPE(1, 3), SMALL_DATA);
  arguments[1] = array(SHAPE(2, 3), SMALL_WEIGHT);
  arguments[2] = array(SHAPE(2), SMALL_BIAS);
}

/* Moves a small file into `bytes`, and returns its size. */
static inline size_t take_file(const char *path, char *bytes, size_t capacity) {
  FILE *stream = fopen(path, "rb");
  CHECK(stream);
  const size_t size = fread(bytes, 1, capacity, stream);
  CHECK(size < capacity);
  OK(fclose(stream));
  OK(remove(path));
  return size;
}

#endif /* __cplusplus */
#endif /* CTESTS_CHECK_H_ */
