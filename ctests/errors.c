/* Bad input returns -1 with a message that names the cause, and the next call works. */
#include "check.h"

#include <pthread.h>

static int try_invoke(const char *name, int count, NDArrayHandle *inputs, int parameters,
                      const char **keys, const char **values) {
  int made = 0;
  NDArrayHandle *outputs = NULL;
  const int status =
      MXImperativeInvoke(op(name), count, inputs, &made, &outputs, parameters, keys, values);
  if (status == 0) free_arrays(made, outputs);
  return status;
}

static void operators(NDArrayHandle pair) {
  OpHandle unknown;
  NDArrayHandle triple = array(SHAPE(3), FLOATS(1, 2, 3)), *outputs = HANDLES(pair, triple);
  int count = 2;
  FAILS(NNGetOpHandle("NoSuchOperator", &unknown), "NoSuchOperator");
  FAILS(try_invoke("sum", INPUTS(pair), PARAMETER("axes", "0")), "axes");
  FAILS(try_invoke("sum", INPUTS(pair), PARAMETER("axis", "first")), "first");
  FAILS(try_invoke("elemwise_add", INPUTS(pair), NO_PARAMETERS), "elemwise_add");
  FAILS(try_invoke("elemwise_add", INPUTS(pair, triple), NO_PARAMETERS), "elemwise_add");
  FAILS(MXImperativeInvoke(op("relu"), INPUTS(pair), &count, &outputs, NO_PARAMETERS), "output");

  OK(try_invoke("relu", INPUTS(pair), NO_PARAMETERS));
  CHECK(strstr(MXGetLastError(), "MXNetError: ") == MXGetLastError());
  CHECK(equal(NNGetLastError(), MXGetLastError()));
  OK(MXNDArrayFree(triple));
}

static void arrays(NDArrayHandle pair) {
  NDArrayHandle made;
  float buffer[7] = {0};
  FAILS(MXNDArraySyncCopyFromCPU(pair, buffer, 7), "7");
  FAILS(MXNDArraySyncCopyToCPU(pair, buffer, 7), "7");
  FAILS(MXNDArraySlice(pair, 1, 9, &made), "9");
  FAILS(MXNDArrayAt(pair, 9, &made), "9");
  FAILS(MXNDArrayReshape(pair, 1, LIST(int, 9), &made), "9");
  FAILS(MXNDArrayCreateEx(LIST(uint32_t, 2), 1, CPU, 0, 0, 77, &made), "77");
  FAILS(MXNDArrayCreateEx(LIST(uint32_t, 2), 1, 44, 0, 0, FLOAT32, &made), "44");
  FAILS(MXNDArrayCreateEx64(LIST(int64_t, -5), 1, CPU, 0, 0, FLOAT32, &made), "-5");
}

static void truncated_files(NDArrayHandle pair) {
  char bytes[256];
  uint32_t count, named;
  NDArrayHandle *loaded, one;
  const char **names;
  OK(MXNDArraySave("errors.params", INPUTS(pair, pair), STRINGS("a", "b")));
  const size_t size = take_file("errors.params", bytes, sizeof bytes);
  FAILS(MXNDArrayLoad("errors.params", &count, &loaded, &named, &names), "errors.params");
  for (size_t length = 1; length < size; length++) {
    /* A copy of the exact size lets Valgrind see any read past the end. */
    void *cut = memcpy(malloc(length), bytes, length);
    FAILS(MXNDArrayLoadFromBuffer(cut, length, &count, &loaded, &named, &names), "truncated");
    free(cut);
  }
  const size_t container_header = 24;
  FAILS(MXNDArrayLoadFromRawBytes(bytes + container_header, 30, &one), "truncated");
}

static void deferred(NDArrayHandle pair) {
  NDArrayHandle index = array(SHAPE(1), FLOATS(5));
  NDArrayHandle taken = invoke("take", INPUTS(pair, index), PARAMETER("mode", "raise"));
  CHECK(has_shape(taken, SHAPE(1)));
  FAILS(MXNDArrayWaitToRead(taken), "take");
  OK(MXNDArrayWaitAll());
  free_arrays(INPUTS(index, taken));
}

static void freeing_null_succeeds(void) {
  OK(MXNDArrayFree(NULL));
  OK(MXSymbolFree(NULL));
  OK(MXExecutorFree(NULL));
  OK(MXFreeCachedOp(NULL));
  OK(MXPredFree(NULL));
  OK(MXNDListFree(NULL));
}

static void null_pointers(NDArrayHandle pair) {
  SymbolHandle net = small_network();
  void *made, **outputs = NULL;
  const char *text, **names;
  uint32_t size;
  int number = 0;
  FAILS(MXGetVersion(NULL), "NULL");
  FAILS(MXNDArrayCreate(NULL, 2, CPU, 0, 0, &made), "NULL");
  FAILS(MXNDArrayCreate(LIST(uint32_t, 2), 1, CPU, 0, 0, NULL), "NULL");
  FAILS(MXNDArrayGetDType(NULL, &number), "NULL");
  FAILS(MXNDArrayGetDType(pair, NULL), "NULL");
  FAILS(MXNDArraySyncCopyFromCPU(pair, NULL, 2), "NULL");
  FAILS(MXNDArraySyncCopyToCPU(pair, NULL, 2), "NULL");
  FAILS(MXNDArrayWaitToRead(NULL), "NULL");
  FAILS(MXNDArraySave(NULL, 1, &pair, NULL), "NULL");
  FAILS(MXNDArrayLoadFromRawBytes(NULL, 40, &made), "NULL");
  FAILS(NNGetOpHandle(NULL, &made), "NULL");
  FAILS(MXImperativeInvoke(NULL, 1, &pair, &number, &outputs, NO_PARAMETERS), "NULL");
  FAILS(MXImperativeInvoke(op("relu"), 1, &pair, &number, NULL, NO_PARAMETERS), "NULL");
  FAILS(try_invoke("relu", 1, NULL, NO_PARAMETERS), "NULL");
  FAILS(try_invoke("relu", INPUTS(NULL), NO_PARAMETERS), "NULL");
  FAILS(try_invoke("sum", INPUTS(pair), PARAMETER("axis", NULL)), "NULL");
  FAILS(MXSymbolCreateVariable(NULL, &made), "NULL");
  FAILS(MXSymbolCreateFromJSON(NULL, &made), "NULL");
  FAILS(MXSymbolSaveToJSON(NULL, &text), "NULL");
  FAILS(MXSymbolCopy(net, NULL), "NULL");
  FAILS(MXSymbolListArguments(net, NULL, &names), "NULL");
  FAILS(MXSymbolCompose(net, "name", 1, NULL, HANDLES(NULL)), "NULL");
  FAILS(MXAutogradBackward(1, NULL, NULL, 0), "NULL");
  FAILS(MXCreateCachedOp(NULL, &made), "NULL");
  FAILS(MXInvokeCachedOp(NULL, 1, &pair, &number, &outputs), "NULL");
  FAILS(MXExecutorBind(net, CPU, 0, 3, NULL, NULL, NULL, 0, NULL, &made), "NULL");
  FAILS(MXExecutorForward(NULL, 0), "NULL");
  FAILS(MXPredCreate(NULL, NULL, 0, CPU, 0, 0, NULL, NULL, NULL, &made), "NULL");
  FAILS(MXPredForward(NULL), "NULL");
  FAILS(MXNDListCreate(NULL, 40, &made, &size), "NULL");
  OK(MXSymbolFree(net));
}

static pthread_barrier_t in_step;

/* Both threads fail before either reads its message. */
static void *fail_in_step(void *name) {
  OpHandle unknown;
  CHECK(equal(MXGetLastError(), ""));
  for (int i = 0; i < 100; i++) {
    const int status = NNGetOpHandle(name, &unknown);
    pthread_barrier_wait(&in_step);
    FAILS(status, (const char *)name);
    pthread_barrier_wait(&in_step);
  }
  return NULL;
}

static void two_threads_at_once(void) {
  char names[][16] = {"FirstThread", "SecondThread"};
  pthread_t threads[2];
  OpHandle unknown;
  const int status = NNGetOpHandle("MainThread", &unknown);
  OK(pthread_barrier_init(&in_step, NULL, 2));
  for (int i = 0; i < 2; i++) OK(pthread_create(&threads[i], NULL, fail_in_step, names[i]));
  for (int i = 0; i < 2; i++) OK(pthread_join(threads[i], NULL));
  OK(pthread_barrier_destroy(&in_step));
  FAILS(status, "MainThread");
}

int main(void) {
  NDArrayHandle pair = array(SHAPE(2), FLOATS(1, 2));
  operators(pair);
  two_threads_at_once();
  deferred(pair);
  freeing_null_succeeds();
  truncated_files(pair);
  arrays(pair);
  null_pointers(pair);
  CHECK(holds(pair, FLOATS(1, 2)));
  OK(MXNDArrayFree(pair));
  return 0;
}
