/* Version, features, environment, modes and shutdown. */
#include "check.h"

/* Exported, but outside upstream's three headers. */
int MXGetEnv(const char *name, const char **value);
int MXSetEnv(const char *name, const char *value);

static void version_and_devices(void) {
  int version, gpus = -1;
  OK(MXGetVersion(&version));
  CHECK(version == 10901);
  OK(MXGetGPUCount(&gpus));
  CHECK(gpus >= 0);
}

static int feature(const char *name) {
  const struct LibFeature *features;
  size_t count;
  OK(MXLibInfoFeatures(&features, &count));
  for (size_t i = 0; i < count; i++) {
    if (equal(features[i].name, name)) return features[i].enabled;
  }
  return -1;
}

static void features(void) {
  CHECK(feature("TVM_OP") == 0);
  CHECK(feature("CUDA") == 1 && feature("CUDA_RTC") == 1 && feature("OPENCV") == 1);
  CHECK(feature("INT64_TENSOR_SIZE") == 1);
}

static void environment(void) {
  const char *value;
  OK(MXSetEnv("MXNET_TEST_SETTING", "on"));
  CHECK(equal(getenv("MXNET_TEST_SETTING"), "on"));
  OK(MXGetEnv("MXNET_TEST_SETTING", &value));
  CHECK(equal(value, "on"));
  OK(MXSetEnv("MXNET_TEST_SETTING", NULL));
  OK(MXGetEnv("MXNET_TEST_SETTING", &value));
  CHECK(value == NULL);
}

static void numpy_mode(void) {
  int previous, mode;
  OK(MXSetIsNumpyShape(2, &previous));
  OK(MXIsNumpyShape(&mode));
  CHECK(previous == 0 && mode == 2);
  OK(MXSetIsNumpyShape(0, &previous));
  OK(MXIsNumpyShape(&mode));
  CHECK(previous == 1 && mode == 0);
}

static void seeding(void) {
  float first[4];
  OK(MXRandomSeed(7));
  NDArrayHandle drawn = invoke("_random_uniform", 0, NULL, PARAMETER("shape", "(4,)"));
  NDArrayHandle next = invoke("_random_uniform", 0, NULL, PARAMETER("shape", "(4,)"));
  OK(MXRandomSeed(7));
  NDArrayHandle again = invoke("_random_uniform", 0, NULL, PARAMETER("shape", "(4,)"));
  OK(MXNDArraySyncCopyToCPU(drawn, first, 4));
  CHECK(holds(again, 4, first) && !holds(next, 4, first));
  FAILS(MXRandomSeedContext(7, 4, 0), "device type");
  OK(MXRandomSeedContext(7, CPU, 0));
  NDArrayHandle own = invoke("_random_uniform", 0, NULL, PARAMETER("shape", "(4,)"));
  CHECK(holds(own, 4, first));
  free_arrays(INPUTS(drawn, next, again, own));
}

static void freeing_after_shutdown(void) {
  NDArrayHandle survivor = array(SHAPE(1), FLOATS(1));
  OK(MXNotifyShutdown());
  OK(MXNDArrayFree(survivor));
}

static void settings(void) {
  int previous;
  OK(MXEngineSetBulkSize(9, &previous));
  OK(MXEngineSetBulkSize(0, &previous));
  CHECK(previous == 9);
  OK(MXSetNumOMPThreads(1));
  FAILS(MXSetNumOMPThreads(-1), "thread_num");
  OK(MXStorageEmptyCache(CPU, 0));
  NNAPISetLastError("mine");
  CHECK(equal(MXGetLastError(), "mine"));
}

int main(void) {
  CHECK(equal(MXGetLastError(), ""));
  version_and_devices();
  features();
  environment();
  numpy_mode();
  seeding();
  settings();
  freeing_after_shutdown();
  return 0;
}
