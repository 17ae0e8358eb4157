/* Binding a symbol to arrays, and running it. */
#include "check.h"

enum { DATA, WEIGHT, BIAS };
#define NO_DEVICE_MAP 0, NULL, NULL, NULL

static NDArrayHandle only_output(ExecutorHandle executor) {
  uint32_t count;
  NDArrayHandle *outputs;
  OK(MXExecutorOutputs(executor, &count, &outputs));
  CHECK(count == 1);
  return outputs[0];
}

static int gives(ExecutorHandle executor, size_t count, const float *want) {
  OK(MXExecutorForward(executor, 0));
  NDArrayHandle output = only_output(executor);
  const int right = holds(output, count, want);
  OK(MXNDArrayFree(output));
  return right;
}

static void binding(SymbolHandle net, NDArrayHandle *arguments) {
  /* A NULL gradient overrides its request. */
  NDArrayHandle gradients[] = {NULL, array(SHAPE(2, 3), FLOATS(9, 9, 9, 9, 9, 9)),
                               array(SHAPE(2), FLOATS(100, 100))};
  uint32_t requests[] = {REQUEST_WRITE, REQUEST_WRITE, REQUEST_ADD};
  ExecutorHandle bound[3];
  OK(MXExecutorBind(net, CPU, 0, 3, arguments, gradients, requests, 0, NULL, &bound[0]));
  OK(MXExecutorBindX(net, CPU, 0, NO_DEVICE_MAP, 3, arguments, gradients, requests, 0, NULL,
                     &bound[1]));
  OK(MXExecutorBindEX(net, CPU, 0, NO_DEVICE_MAP, 3, arguments, gradients, requests, 0, NULL,
                      bound[0], &bound[2]));

  NDArrayHandle head = array(SHAPE(1, 2), FLOATS(2, 5));
  for (int i = 0; i < 3; i++) {
    CHECK(gives(bound[i], SMALL_OUTPUT));
    OK(MXExecutorForward(bound[i], 1));
    OK(i ? MXExecutorBackwardEx(bound[i], 1, &head, 1) : MXExecutorBackward(bound[i], 1, &head));
    CHECK(holds(gradients[WEIGHT], FLOATS(2, 4, 6, 0, 0, 0)));
    CHECK(holds(gradients[BIAS], FLOATS(102 + 2 * i, 100)));
    OK(MXExecutorFree(bound[i]));
  }
  FAILS(MXExecutorBind(net, CPU, 0, INPUTS(arguments[DATA], head, head), gradients, requests, 0,
                       NULL, &bound[0]),
        "dense");
  free_arrays(3, gradients);
  OK(MXNDArrayFree(head));
}

/* What simple-bind and reshape return. */
typedef struct {
  uint32_t count, auxiliary_count;
  NDArrayHandle *arguments, *gradients, *auxiliary;
  ExecutorHandle executor;
} Bound;

#define ARRAYS_OF(b) &b.count, &b.arguments, &b.gradients, &b.auxiliary_count, &b.auxiliary

static void free_arrays_of(Bound bound) {
  free_arrays(bound.count, bound.arguments);
  free_arrays(bound.count, bound.gradients);
  free_arrays(bound.auxiliary_count, bound.auxiliary);
}

/* Expects two rows of data, and a gradient for the weight alone. */
static void check_and_free(Bound bound) {
  CHECK(bound.count == 3 && bound.auxiliary_count == 0);
  CHECK(!bound.gradients[DATA] && !bound.gradients[BIAS]);
  CHECK(has_shape(bound.gradients[WEIGHT], SHAPE(2, 3)));
  OK(MXNDArraySyncCopyFromCPU(bound.arguments[DATA], LIST(float, 1, 2, 3, 0, 0, 0), 6));
  free_arrays_of(bound);
  CHECK(gives(bound.executor, FLOATS(7.5f, 0, 0.5f, 1)));
  OK(MXExecutorFree(bound.executor));
}

static void fill_parameters(Bound bound, NDArrayHandle *arguments) {
  for (int i = WEIGHT; i <= BIAS; i++) {
    OK(MXNDArraySyncCopyFromNDArray(bound.arguments[i], arguments[i], -1));
  }
}

#define SIMPLE_BIND(bind, Dim, rows, bound)                                                     \
  do {                                                                                          \
    int no_shared_buffer = -1;                                                                  \
    const char **shared_names;                                                                  \
    NDArrayHandle *shared_arrays;                                                               \
    OK(bind(net, CPU, 0, NO_DEVICE_MAP, PARAMETER("dense_weight", "write"), NAMES("data"),      \
            LIST(Dim, rows, 3), LIST(uint32_t, 0, 2), NAMES("data"), LIST(int, FLOAT32), 0,     \
            NULL, NULL, 0, NULL, &no_shared_buffer, NULL, NULL, &shared_names, &shared_arrays,  \
            ARRAYS_OF(bound), NULL, &bound.executor));                                          \
    fill_parameters(bound, arguments);                                                          \
  } while (0)

static void simple_binding(SymbolHandle net, NDArrayHandle *arguments) {
  Bound bound = {0};
  SIMPLE_BIND(MXExecutorSimpleBind, uint32_t, 2, bound);
  check_and_free(bound);
  SIMPLE_BIND(MXExecutorSimpleBindEx, int, 2, bound);
  check_and_free(bound);
  SIMPLE_BIND(MXExecutorSimpleBindEx64, int64_t, 2, bound);
  check_and_free(bound);
}

#define RESHAPE(reshape, Dim, may_grow, from, to)                                        \
  reshape(0, may_grow, CPU, 0, NO_DEVICE_MAP, NAMES("data"), LIST(Dim, 2, 3),            \
          LIST(uint32_t, 0, 2), ARRAYS_OF(to), from.executor, &to.executor)

static void reshaping_keeps_the_parameters(SymbolHandle net, NDArrayHandle *arguments) {
  Bound large = {0}, small = {0}, reshaped = {0};
  SIMPLE_BIND(MXExecutorSimpleBindEx, int, 5, large);
  free_arrays_of(large);
  OK(RESHAPE(MXExecutorReshape, uint32_t, 0, large, reshaped));
  check_and_free(reshaped);

  SIMPLE_BIND(MXExecutorSimpleBindEx, int, 1, small);
  free_arrays_of(small);
  FAILS(RESHAPE(MXExecutorReshapeEx, int, 0, small, reshaped), "allow_up_sizing");
  OK(RESHAPE(MXExecutorReshapeEx, int, 1, small, reshaped));
  check_and_free(reshaped);
  OK(MXExecutorFree(large.executor));
  OK(MXExecutorFree(small.executor));
}

typedef struct {
  int dense_outputs, dense_inputs;
} Sightings;

static void monitor(const char *name, NDArrayHandle value, void *context) {
  Sightings *seen = context;
  seen->dense_outputs += equal(name, "dense_output") && holds(value, SMALL_DENSE);
  seen->dense_inputs += equal(name, "dense_data") && holds(value, SMALL_DATA);
  OK(MXNDArrayFree(value));
}

static void monitoring_and_printing(SymbolHandle net, NDArrayHandle *arguments) {
  ExecutorHandle executor;
  Sightings seen = {0, 0};
  OK(MXExecutorBind(net, CPU, 0, 3, arguments, HANDLES(NULL, NULL, NULL), LIST(uint32_t, 0, 0, 0),
                    0, NULL, &executor));
  OK(MXExecutorSetMonitorCallback(executor, monitor, &seen));
  CHECK(gives(executor, SMALL_OUTPUT) && seen.dense_outputs == 1 && seen.dense_inputs == 0);
  OK(MXExecutorSetMonitorCallbackEX(executor, monitor, &seen, true));
  CHECK(gives(executor, SMALL_OUTPUT) && seen.dense_outputs == 2 && seen.dense_inputs == 1);

  /* Python's Module reads the megabytes from the last line but one. */
  const char *text;
  int megabytes, resources, end = 0;
  OK(MXExecutorPrint(executor, &text));
  text = strstr(text, "\nTotal ");
  CHECK(text && sscanf(text, " Total %d MB%*[^\n] Total %d%*[^\n]%n", &megabytes, &resources,
                       &end) == 2);
  CHECK(megabytes == 0 && equal(text + end, "\n"));
  OK(MXExecutorFree(executor));
}

static void the_symbol_that_runs(void) {
  SymbolHandle net = small_network(), optimized;
  NDArrayHandle arguments[3];
  ExecutorHandle executor;
  uint32_t count;
  const char **names;
  small_arguments(arguments);
  OK(MXExecutorBind(net, CPU, 0, 3, arguments, HANDLES(NULL, NULL, NULL), LIST(uint32_t, 0, 0, 0),
                    0, NULL, &executor));
  OK(MXExecutorGetOptimizedSymbol(executor, &optimized));
  OK(MXSymbolListOutputs(optimized, &count, &names));
  CHECK(same_names(count, names, NAMES("act_output")));
  OK(MXExecutorFree(executor));
  free_arrays(3, arguments);
  free_symbols(INPUTS(net, optimized));
}

int main(void) {
  SymbolHandle net = small_network();
  NDArrayHandle arguments[3];
  small_arguments(arguments);
  binding(net, arguments);
  simple_binding(net, arguments);
  reshaping_keeps_the_parameters(net, arguments);
  monitoring_and_printing(net, arguments);
  free_arrays(3, arguments);
  OK(MXSymbolFree(net));
  the_symbol_that_runs();
  return 0;
}
