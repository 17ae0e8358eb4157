/* Listing, describing and invoking operators. */
#include "check.h"

typedef struct {
  const char *name, *description, **names, **types, **helps, *variadic;
  uint32_t count;
} Info;

static Info info(AtomicSymbolCreator creator) {
  Info got;
  OK(MXSymbolGetAtomicSymbolInfo(creator, &got.name, &got.description, &got.count, &got.names,
                                 &got.types, &got.helps, &got.variadic, NULL));
  return got;
}

static void listing(void) {
  uint32_t count, nn_count, unique;
  const char **names;
  OK(MXListAllOpNames(&count, &names));
  CHECK(find(count, names, 1, "Convolution") >= 0 && find(count, names, 1, "_Plus") >= 0);
  OK(NNListAllOpNames(&nn_count, &names));
  CHECK(nn_count == count);
  for (uint32_t i = 1; i < count; i++) CHECK(op(names[i]) && strcmp(names[i - 1], names[i]) < 0);

  AtomicSymbolCreator *creators;
  OK(MXSymbolListAtomicSymbolCreators(&unique, &creators));
  CHECK(0 < unique && unique < count);
  for (uint32_t i = 0; i < unique; i++) {
    const char *name;
    OK(MXSymbolGetAtomicSymbolName(creators[i], &name));
    CHECK(op(name) == creators[i]);
    const Info got = info(creators[i]);
    CHECK(got.name && got.description && got.variadic);
    for (uint32_t j = 0; j < got.count; j++) CHECK(got.names[j] && got.types[j] && got.helps[j]);
  }
}

static void metadata(void) {
  CHECK(op("concat") == op("Concat"));
  const Info got = info(op("concat"));
  CHECK(equal(got.name, "Concat") && equal(got.variadic, "num_args"));
  CHECK(same_names(got.count, got.names, NAMES("data", "num_args", "dim")));
  CHECK(same_names(got.count, got.types,
                   NAMES("NDArray-or-Symbol[]", "int, required", "int, optional, default='1'")));
}

static void allocated_outputs(void) {
  NDArrayHandle input = array(SHAPE(1, 4), FLOATS(1, 2, 3, 4)), *outputs = NULL;
  int count = 0;
  const int *storage;
  OK(MXImperativeInvokeEx(op("split"), INPUTS(input), &count, &outputs,
                          PARAMETER("num_outputs", "2"), &storage));
  CHECK(count == 2 && storage[0] == 0 && storage[1] == 0);
  NDArrayHandle left = outputs[0], right = outputs[1];
  NDArrayHandle joined = invoke("Concat", INPUTS(right, left), NO_PARAMETERS);
  CHECK(holds(joined, FLOATS(3, 4, 1, 2)));
  free_arrays(INPUTS(input, left, right, joined));
}

static void given_outputs(void) {
  NDArrayHandle input = array(SHAPE(2), FLOATS(1, 2)), none, *outputs = &none;
  int count = 1;
  const int *storage = NULL;
  OK(MXNDArrayCreateNone(&none));
  OK(MXImperativeInvokeEx(op("negative"), INPUTS(input), &count, &outputs, NO_PARAMETERS,
                          &storage));
  CHECK(outputs == &none && storage[0] == 0 && holds(none, FLOATS(-1, -2)));
  outputs = &input;
  OK(MXImperativeInvoke(op("elemwise_mul"), INPUTS(input, none), &count, &outputs, NO_PARAMETERS));
  CHECK(holds(input, FLOATS(-1, -4)));
  free_arrays(INPUTS(input, none));
}

static void hidden_outputs_on_request(void) {
  NDArrayHandle input = array(SHAPE(1, 2), FLOATS(1, 5)), gamma = array(SHAPE(2), FLOATS(1, 1));
  NDArrayHandle beta = array(SHAPE(2), FLOATS(0, 0)), results[3], *outputs = results;
  int count = 3;
  for (int i = 0; i < count; i++) OK(MXNDArrayCreateNone(&results[i]));
  OK(MXImperativeInvoke(op("LayerNorm"), INPUTS(input, gamma, beta), &count, &outputs,
                        PARAMETER("eps", "0")));
  CHECK(holds(results[0], FLOATS(-1, 1)));
  CHECK(holds(results[1], FLOATS(3)) && holds(results[2], FLOATS(2)));
  free_arrays(3, results);
  free_arrays(INPUTS(input, gamma, beta));
}

static void first_of_repeated_keys_wins_and_hidden_keys_pass(void) {
  NDArrayHandle input = array(SHAPE(2, 1), FLOATS(1, 2));
  NDArrayHandle sum = invoke("sum", INPUTS(input), NAMES("axis", "axis", "__layout__"),
                             STRINGS("0", "1", "NC"));
  CHECK(holds(sum, FLOATS(3)));
  free_arrays(INPUTS(input, sum));
}

static void nnvm_lists_them_too(void) {
  nn_uint count, arguments;
  OpHandle *all;
  const char *name, *help, **names, **types, **helps;
  OK(NNListUniqueOps(&count, &all));
  CHECK(count > 600);
  OK(NNGetOpInfo(op("flatten"), &name, &help, &arguments, &names, &types, &helps, NULL));
  CHECK(equal(name, "Flatten") && same_names(arguments, names, NAMES("data")));
}

int main(void) {
  listing();
  metadata();
  allocated_outputs();
  given_outputs();
  hidden_outputs_on_request();
  first_of_repeated_keys_wins_and_hidden_keys_pass();
  nnvm_lists_them_too();
  return 0;
}
