/* Recording and differentiating imperative calls. */
#include "check.h"

static void set_recording(int on) {
  int previous;
  OK(MXAutogradSetIsRecording(on, &previous));
  CHECK(previous == !on);
}

static NDArrayHandle recorded_square(NDArrayHandle x) {
  set_recording(1);
  NDArrayHandle y = invoke("elemwise_mul", INPUTS(x, x), NO_PARAMETERS);
  set_recording(0);
  return y;
}

static void flags_are_one_byte(void) {
  bool flags[] = {false, true, true, true};
  int previous;
  OK(MXAutogradSetIsTraining(1, &previous));
  OK(MXAutogradIsRecording(&flags[2]));
  OK(MXAutogradIsTraining(&flags[0]));
  CHECK(previous == 0 && flags[0] && flags[1] && !flags[2] && flags[3]);
  OK(MXAutogradSetIsTraining(0, &previous));
}

static void attached_gradients(void) {
  NDArrayHandle x = array(SHAPE(2), FLOATS(1, 3)), buffer = array(SHAPE(2), FLOATS(100, 100));
  NDArrayHandle head = array(SHAPE(2), FLOATS(10, 0)), gradient = x;
  OK(MXNDArrayGetGrad(x, &gradient));
  CHECK(gradient == NULL);
  OK(MXAutogradMarkVariables(1, &x, LIST(uint32_t, REQUEST_ADD), &buffer));
  NDArrayHandle y = recorded_square(x);

  int fresh;
  OK(MXAutogradBackward(1, &y, &head, 1));
  OK(MXNDArrayGetGradState(x, &fresh));
  CHECK(fresh && holds(buffer, FLOATS(120, 100)));
  OK(MXNDArraySetGradState(x, 0));
  OK(MXNDArrayGetGradState(x, &fresh));
  CHECK(!fresh);

  OK(MXAutogradComputeGradient(1, &y));
  OK(MXNDArrayGetGrad(x, &gradient));
  CHECK(holds(gradient, FLOATS(122, 106)));
  FAILS(MXAutogradBackward(1, &y, NULL, 0), "retain_graph");
  free_arrays(INPUTS(x, buffer, head, y, gradient));
}

static void returned_gradients_can_be_differentiated(void) {
  NDArrayHandle x = array(SHAPE(2), FLOATS(1, 3)), buffer = array(SHAPE(2), FLOATS(0, 0)), *slopes;
  int *storage;
  OK(MXAutogradMarkVariables(1, &x, LIST(uint32_t, REQUEST_WRITE), &buffer));
  NDArrayHandle y = recorded_square(x);
  OK(MXAutogradBackwardEx(1, &y, NULL, 1, &x, 1, 1, 1, &slopes, &storage));
  NDArrayHandle slope = slopes[0];
  CHECK(storage[0] == 0 && holds(slope, FLOATS(2, 6)) && holds(buffer, FLOATS(0, 0)));
  OK(MXAutogradBackwardEx(1, &slope, HANDLES(NULL), 0, NULL, 0, 0, 1, NULL, NULL));
  CHECK(holds(buffer, FLOATS(2, 2)));
  free_arrays(INPUTS(x, buffer, y, slope));
}

static void the_tape_keeps_what_it_needs(void) {
  NDArrayHandle x = array(SHAPE(1), FLOATS(2)), buffer = array(SHAPE(1), FLOATS(0));
  OK(MXAutogradMarkVariables(1, &x, LIST(uint32_t, REQUEST_WRITE), &buffer));
  NDArrayHandle y = recorded_square(x), z = recorded_square(y);
  free_arrays(INPUTS(x, y));
  OK(MXAutogradBackward(1, &z, NULL, 0));
  CHECK(holds(buffer, FLOATS(32)));
  free_arrays(INPUTS(buffer, z));
}

int main(void) {
  flags_are_one_byte();
  attached_gradients();
  returned_gradients_can_be_differentiated();
  the_tape_keeps_what_it_needs();
  return 0;
}
