/* Running a symbol as one operator. */
#include "check.h"

static void check_forward(CachedOpHandle cached, NDArrayHandle *inputs) {
  NDArrayHandle *outputs = NULL;
  int count = 0;
  OK(MXInvokeCachedOp(cached, 3, inputs, &count, &outputs));
  CHECK(count == 1);
  NDArrayHandle allocated = outputs[0], given = array(SHAPE(1, 2), FLOATS(9, 9));
  CHECK(holds(allocated, SMALL_OUTPUT));

  const int *storage = NULL;
  outputs = &given;
  OK(MXInvokeCachedOpEx(cached, 3, inputs, &count, &outputs, &storage));
  CHECK(outputs == &given && storage[0] == 0 && holds(given, SMALL_OUTPUT));
  free_arrays(INPUTS(allocated, given));
}

static void every_constructor(SymbolHandle net, NDArrayHandle *inputs) {
  const char *keys[] = {"data_indices", "param_indices", "static_alloc"};
  const char *values[] = {"[0]", "[1, 2]", "true"};
  CachedOpHandle cached[3];
  OK(MXCreateCachedOp(net, &cached[0]));
  OK(MXCreateCachedOpEx(net, 3, keys, values, &cached[1]));
  OK(MXCreateCachedOpEX(net, 3, keys, values, &cached[2], true));
  for (int i = 0; i < 3; i++) {
    check_forward(cached[i], inputs);
    OK(MXFreeCachedOp(cached[i]));
  }
}

static void mistakes(SymbolHandle net, NDArrayHandle *inputs) {
  CachedOpHandle cached;
  NDArrayHandle *outputs = NULL;
  int count = 0;
  FAILS(MXCreateCachedOpEx(net, PARAMETER("turbo", "1"), &cached), "turbo");
  OK(MXCreateCachedOp(net, &cached));
  FAILS(MXInvokeCachedOp(cached, 2, inputs, &count, &outputs), "input");
  FAILS(MXInvokeCachedOp(cached, INPUTS(inputs[0], inputs[0], inputs[2]), &count, &outputs),
        "dense");
  check_forward(cached, inputs);
  OK(MXFreeCachedOp(cached));
}

static void backward_after_the_handle_is_freed(SymbolHandle net, NDArrayHandle *inputs) {
  CachedOpHandle cached;
  NDArrayHandle gradient = array(SHAPE(1, 3), FLOATS(9, 9, 9)), *outputs = NULL;
  int count = 0, previous;
  OK(MXCreateCachedOpEx(net, PARAMETER("inline_limit", "0"), &cached));
  OK(MXAutogradMarkVariables(1, inputs, LIST(uint32_t, REQUEST_WRITE), &gradient));
  OK(MXAutogradSetIsRecording(1, &previous));
  OK(MXInvokeCachedOp(cached, 3, inputs, &count, &outputs));
  OK(MXAutogradSetIsRecording(0, &previous));
  NDArrayHandle output = outputs[0];
  OK(MXFreeCachedOp(cached));
  OK(MXAutogradBackward(1, &output, NULL, 0));
  CHECK(holds(gradient, FLOATS(1, 0, 2)));
  free_arrays(INPUTS(gradient, output));
}

static int dense_outputs;

static void hook(const char *name, const char *kind, NDArrayHandle value) {
  if (equal(name, "dense_output")) {
    dense_outputs += equal(kind, "FullyConnected") && holds(value, SMALL_DENSE);
  }
  OK(MXNDArrayFree(value));
}

static void hooking(SymbolHandle net, NDArrayHandle *inputs) {
  CachedOpHandle cached;
  OK(MXCreateCachedOp(net, &cached));
  OK(MXCachedOpRegisterOpHook(cached, hook, false));
  check_forward(cached, inputs);
  CHECK(dense_outputs > 0);
  OK(MXFreeCachedOp(cached));
}

int main(void) {
  SymbolHandle net = small_network();
  NDArrayHandle inputs[3];
  small_arguments(inputs);
  every_constructor(net, inputs);
  mistakes(net, inputs);
  hooking(net, inputs);
  backward_after_the_handle_is_freed(net, inputs);
  free_arrays(3, inputs);
  OK(MXSymbolFree(net));
  return 0;
}
