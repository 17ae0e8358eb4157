/* Objects outlive what they were made from, and are freed in any order, on any thread, at any time. */
#include "check.h"

#include <pthread.h>

enum { DATA, WEIGHT, BIAS, VIEW, GRADIENT, RECORDED, SYMBOL, CACHED_OP, EXECUTOR, OBJECTS };

typedef struct {
  void *handles[OBJECTS];
  NDArrayHandle output;
  unsigned seed;
} Family;

/* Each of them refers to several of the others. */
static Family *new_family(unsigned seed) {
  Family *family = calloc(1, sizeof *family);
  void **made = family->handles, **outputs = NULL;
  int count = 0, was;
  uint32_t size;
  family->seed = seed;
  small_arguments(made);
  OK(MXNDArraySlice(made[WEIGHT], 0, 1, &made[VIEW]));
  made[GRADIENT] = array(SHAPE(2), FLOATS(0, 0));
  made[SYMBOL] = small_network();
  OK(MXCreateCachedOp(made[SYMBOL], &made[CACHED_OP]));
  OK(MXAutogradMarkVariables(1, &made[BIAS], LIST(uint32_t, REQUEST_WRITE), &made[GRADIENT]));
  OK(MXAutogradSetIsRecording(1, &was));
  OK(MXInvokeCachedOp(made[CACHED_OP], 3, made, &count, &outputs));
  OK(MXAutogradSetIsRecording(0, &was));
  made[RECORDED] = outputs[0];
  OK(MXExecutorBind(made[SYMBOL], CPU, 0, 3, made, HANDLES(NULL, NULL, made[GRADIENT]),
                    LIST(uint32_t, REQUEST_NULL, REQUEST_NULL, REQUEST_ADD), 0, NULL,
                    &made[EXECUTOR]));
  OK(MXExecutorOutputs(made[EXECUTOR], &size, &outputs));
  family->output = outputs[0];
  return family;
}

/* After each one, those that are left still work. */
static void free_family(void *pointer) {
  Family *family = pointer;
  void **left = family->handles;
  for (int freed = 0; freed < OBJECTS; freed++) {
    if (left[EXECUTOR]) OK(MXExecutorForward(left[EXECUTOR], 1));
    if (left[RECORDED]) OK(MXAutogradBackward(1, &left[RECORDED], NULL, 1));
    if (left[RECORDED] && left[GRADIENT]) CHECK(holds(left[GRADIENT], FLOATS(1, 0)));
    if (left[VIEW]) CHECK(holds(left[VIEW], FLOATS(1, 0, 2)));
    int next = next_random(&family->seed) % OBJECTS;
    while (!left[next]) next = (next + 1) % OBJECTS;
    OK((next == SYMBOL      ? MXSymbolFree
        : next == CACHED_OP ? MXFreeCachedOp
        : next == EXECUTOR  ? MXExecutorFree
                            : MXNDArrayFree)(left[next]));
    left[next] = NULL;
  }
  CHECK(holds(family->output, SMALL_OUTPUT));
  OK(MXNDArrayFree(family->output));
  free(family);
}

static void on_a_thread(void *(*work)(void *), void *argument) {
  pthread_t thread;
  OK(pthread_create(&thread, NULL, work, argument));
  OK(pthread_join(thread, NULL));
}

static void *free_now(void *family) {
  free_family(family);
  return NULL;
}

/* The library's own thread-local state is gone by then. */
static void *free_as_the_thread_ends(void *key) {
  OK(pthread_setspecific(*(pthread_key_t *)key, new_family(1)));
  return NULL;
}

static Family *survivor;

static void free_survivor(void) { free_family(survivor); }

static void *compute_for_ever(void *started) {
  NDArrayHandle square = invoke("_ones", 0, NULL, PARAMETER("shape", "(128, 128)"));
  pthread_barrier_wait(started);
  for (;;) OK(MXNDArrayFree(invoke("dot", INPUTS(square, square), NO_PARAMETERS)));
  return NULL;
}

static void leave_work_pending(void) {
  static pthread_barrier_t started;
  pthread_t thread;
  OK(pthread_barrier_init(&started, NULL, 2));
  OK(pthread_create(&thread, NULL, compute_for_ever, &started));
  pthread_barrier_wait(&started);
}

int main(void) {
  pthread_key_t key;
  OK(atexit(free_survivor));
  survivor = new_family(0);
  for (unsigned seed = 0; seed < 20; seed++) on_a_thread(free_now, new_family(seed));
  OK(pthread_key_create(&key, free_family));
  on_a_thread(free_as_the_thread_ends, &key);
  leave_work_pending();
  OK(MXNotifyShutdown());
  return 0;
}
