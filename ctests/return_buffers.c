/* Returned memory belongs to the thread, and lasts until it asks for the same kind of thing. */
#include "check.h"

#include <pthread.h>

/* What one call of each kind returns. */
typedef struct {
  NDArrayHandle *handles;
  const char **names, *json;
  const uint32_t *shape;
} Returned;

static Returned ask_for_each_kind(const char *name, uint32_t length) {
  NDArrayHandle saved = array(SHAPE(1), FLOATS(length)), shaped;
  SymbolHandle symbol = variable(name);
  Returned got;
  uint32_t count, named, ndim;
  OK(MXNDArrayCreate(&length, 1, CPU, 0, 0, &shaped));
  OK(MXNDArraySave(name, 1, &saved, &name));
  OK(MXNDArrayLoad(name, &count, &got.handles, &named, &got.names));
  OK(MXNDArrayGetShape(shaped, &ndim, &got.shape));
  OK(MXSymbolSaveToJSON(symbol, &got.json));
  OK(remove(name));
  free_arrays(INPUTS(saved, shaped));
  OK(MXSymbolFree(symbol));
  return got;
}

static void check_and_free(Returned got, const char *name, uint32_t length) {
  int dtype, storage;
  OpHandle unknown;
  OK(MXNDArrayGetDType(got.handles[0], &dtype));
  OK(MXNDArrayGetStorageType(got.handles[0], &storage));
  FAILS(NNGetOpHandle("NoSuchOperator", &unknown), "NoSuchOperator");
  CHECK(holds(got.handles[0], FLOATS(length)));
  CHECK(equal(got.names[0], name) && got.shape[0] == length && strstr(got.json, name));
  OK(MXNDArrayFree(got.handles[0]));
}

static void *ask_on_another_thread(void *unused) {
  check_and_free(ask_for_each_kind("second.params", 9), "second.params", 9);
  return unused;
}

static void kinds_and_threads_are_separate(void) {
  const Returned got = ask_for_each_kind("first.params", 4);
  pthread_t thread;
  OK(pthread_create(&thread, NULL, ask_on_another_thread, NULL));
  OK(pthread_join(thread, NULL));
  check_and_free(got, "first.params", 4);
}

static void shapes_can_be_read_while_walking_outputs(void) {
  NDArrayHandle input = array(SHAPE(1, 3), FLOATS(0, 1, 2)), *outputs = NULL;
  int count = 0;
  const int *storage;
  OK(MXImperativeInvokeEx(op("split"), INPUTS(input), &count, &outputs,
                          PARAMETER("num_outputs", "3"), &storage));
  CHECK(count == 3);
  for (int i = 0; i < count; i++) {
    int ndim;
    const int *shape;
    OK(MXNDArrayGetShapeEx(outputs[i], &ndim, &shape));
    CHECK(ndim == 2 && shape[1] == 1 && storage[i] == 0 && holds(outputs[i], FLOATS(i)));
    OK(MXNDArrayFree(outputs[i]));
  }
  OK(MXNDArrayFree(input));
}

int main(void) {
  kinds_and_threads_are_separate();
  shapes_can_be_read_while_walking_outputs();
  return 0;
}
