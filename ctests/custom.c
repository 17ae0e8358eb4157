/* An operator and an autograd function whose work is done in C callbacks. */
#include "check.h"

#define ERASED(function) ((int (*)(void))(void (*)(void))(function))

static int deleted;
static void *no_contexts[8];

static int count_deletion(void *state) {
  (void)state;
  return ++deleted;
}

static void triple(NDArrayHandle from, NDArrayHandle to) {
  int count = 1;
  NDArrayHandle *outputs = &to;
  OK(MXImperativeInvoke(op("_mul_scalar"), 1, &from, &count, &outputs, PARAMETER("scalar", "3")));
}

/* Forward gets (input, output); backward gets (head, input, output, gradient). */
static int triple_first_into_last(int count, void **arrays, int *tags, const int *requests,
                                  int training, void *state) {
  (void)training, (void)state;
  CHECK(tags[0] == (count == 2 ? 0 : 3) && requests[0] == REQUEST_WRITE);
  triple(arrays[0], arrays[count - 1]);
  free_arrays(count, arrays);
  return 1;
}

static int list_one(const char ***names, void *state) {
  static const char *one[] = {"x", NULL};
  (void)state;
  *names = one;
  return 1;
}

static int list_none(const char ***names, void *state) {
  static const char *none[] = {NULL};
  (void)state;
  *names = none;
  return 1;
}

static int same_shape(int count, int *ranks, int **shapes, void *state) {
  (void)state;
  ranks[1] = ranks[0], shapes[1] = shapes[0];
  return count == 2;
}

static int only_the_head(const int *heads, const int *inputs, const int *outputs, int *count,
                         int **needed, void *state) {
  static int head;
  (void)inputs, (void)outputs, (void)state;
  head = heads[0], *needed = &head, *count = 1;
  return 1;
}

static int create(const char *device, int count, unsigned **shapes, const int *ranks,
                  const int *dtypes, struct MXCallbackList *made, void *state) {
  static int (*callbacks[])(void) = {ERASED(count_deletion), ERASED(triple_first_into_last),
                                     ERASED(triple_first_into_last)};
  (void)state;
  *made = (struct MXCallbackList){3, callbacks, no_contexts};
  return equal(device, "cpu(0)") && count == 1 && ranks[0] == 1 && shapes[0][0] == 2 && !dtypes[0];
}

/* The list ends before the optional slots, so the dtypes follow the default rule. */
static int describe(const char *name, int count, const char **keys, const char **values,
                    struct MXCallbackList *made) {
  static int (*callbacks[])(void) = {ERASED(count_deletion), ERASED(list_one),   ERASED(list_one),
                                     ERASED(list_none),      ERASED(same_shape), ERASED(only_the_head),
                                     ERASED(create)};
  (void)keys, (void)values;
  *made = (struct MXCallbackList){7, callbacks, no_contexts};
  return equal(name, "triple") && count == 0;
}

static int function_backward(int heads, int gradients, void **arrays, const int *requests,
                             int training, void *state) {
  (void)requests, (void)training, (void)state;
  triple(arrays[0], arrays[1]);
  free_arrays(heads + gradients, arrays);
  return 1;
}

int main(void) {
  NDArrayHandle x = array(SHAPE(2), FLOATS(1, 2)), gradient = array(SHAPE(2), FLOATS(0, 0));
  NDArrayHandle z = array(SHAPE(2), FLOATS(9, 18));
  int (*callbacks[])(void) = {ERASED(function_backward), ERASED(count_deletion)};
  struct MXCallbackList function = {2, callbacks, no_contexts};
  int previous;
  OK(MXCustomOpRegister("triple", describe));
  OK(MXAutogradMarkVariables(1, &x, LIST(uint32_t, REQUEST_WRITE), &gradient));
  OK(MXAutogradSetIsRecording(1, &previous));
  NDArrayHandle y = invoke("Custom", INPUTS(x), PARAMETER("op_type", "triple"));
  OK(MXCustomFunctionRecord(1, &y, 1, &z, &function));
  OK(MXAutogradSetIsRecording(0, &previous));
  CHECK(holds(y, FLOATS(3, 6)));

  SymbolHandle history;
  uint32_t count;
  const char **names;
  OK(MXAutogradGetSymbol(y, &history));
  OK(MXSymbolListArguments(history, &count, &names));
  CHECK(count == 1);
  OK(MXSymbolFree(history));

  OK(MXAutogradComputeGradient(1, &z));
  CHECK(holds(gradient, FLOATS(9, 9)));
  free_arrays(INPUTS(x, gradient, y, z));
  /* The properties of the call and of the symbol, the operator, and the function. */
  CHECK(deleted == 4);
  return 0;
}
