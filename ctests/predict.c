/* The predict API and its array lists. */
#include "check.h"

#include <pthread.h>

static char json[4096], params[1024];
static int params_size;

#define MODEL json, params, params_size, CPU, 0
#define INPUT(rows) NAMES("data"), LIST(uint32_t, 0, 2), LIST(uint32_t, rows, 3)

static void export_model(void) {
  SymbolHandle net = small_network();
  NDArrayHandle arguments[3];
  small_arguments(arguments);
  OK(MXSymbolSaveToFile(net, "predict.json"));
  OK(MXNDArraySave("predict.params", 2, arguments + 1,
                   STRINGS("arg:dense_weight", "arg:dense_bias")));
  take_file("predict.json", json, sizeof json);
  params_size = (int)take_file("predict.params", params, sizeof params);
  free_arrays(3, arguments);
  OK(MXSymbolFree(net));
}

static int output_is(PredictorHandle predictor, uint32_t index, size_t count, const float *want) {
  float got[count];
  OK(MXPredGetOutput(predictor, index, got, count));
  return same_floats(got, count, want);
}

static int predicts(PredictorHandle predictor, size_t size, const float *data, size_t count,
                    const float *want) {
  OK(MXPredSetInput(predictor, "data", data, size));
  OK(MXPredForward(predictor));
  return output_is(predictor, 0, count, want);
}

static void predicting_and_reshaping(void) {
  PredictorHandle predictor, reshaped;
  uint32_t *shape, ndim;
  OK(MXPredCreate(MODEL, INPUT(1), &predictor));
  OK(MXPredGetOutputShape(predictor, 0, &shape, &ndim));
  CHECK(ndim == 2 && shape[0] == 1 && shape[1] == 2);
  CHECK(predicts(predictor, SMALL_DATA, SMALL_OUTPUT));
  CHECK(predicts(predictor, FLOATS(0, 0, 0), SMALL_BIAS));

  OK(MXPredReshape(INPUT(2), predictor, &reshaped));
  OK(MXPredFree(predictor));
  OK(MXPredGetOutputShape(reshaped, 0, &shape, &ndim));
  CHECK(ndim == 2 && shape[0] == 2 && shape[1] == 2);
  CHECK(predicts(reshaped, FLOATS(0, 0, 0, 1, 2, 3), FLOATS(0.5f, 1, 7.5f, 0)));
  OK(MXPredFree(reshaped));
}

static void declared_dtypes(void) {
  SymbolHandle cast = layer("Cast", "cast", variable("data"), PARAMETER("dtype", "float64"));
  const char *text;
  PredictorHandle predictor;
  int dtype;
  double output[3];
  OK(MXSymbolSaveToJSON(cast, &text));
  OK(MXPredCreateEx(text, params, params_size, CPU, 0, INPUT(1), NAMES("data"), LIST(int, INT32),
                    &predictor));
  OK(MXPredGetOutputType(predictor, 0, &dtype));
  OK(MXPredSetInput(predictor, "data", (const float *)LIST(int32_t, 1, 2, 16777217), 3));
  OK(MXPredForward(predictor));
  OK(MXPredGetOutput(predictor, 0, (float *)output, 3));
  CHECK(dtype == FLOAT64 && output[0] == 1 && output[2] == 16777217);
  OK(MXPredFree(predictor));
  OK(MXSymbolFree(cast));
}

static void internal_outputs(void) {
  PredictorHandle predictor;
  OK(MXPredCreatePartialOut(MODEL, INPUT(1), NAMES("dense", "act"), &predictor));
  CHECK(predicts(predictor, SMALL_DATA, SMALL_DENSE) && output_is(predictor, 1, SMALL_OUTPUT));
  OK(MXPredFree(predictor));
}

static void stepping(void) {
  PredictorHandle predictor;
  OK(MXPredCreate(MODEL, INPUT(1), &predictor));
  OK(MXPredSetInput(predictor, "data", LIST(float, 1, 2, 3), 3));
  for (int step = 0, left = 1; left; step++) {
    CHECK(step < 10);
    OK(MXPredPartialForward(predictor, step, &left));
  }
  CHECK(output_is(predictor, 0, SMALL_OUTPUT));
  OK(MXPredFree(predictor));
}

static void monitor(const char *name, NDArrayHandle value, void *sightings) {
  *(int *)sightings += equal(name, "dense_output") && holds(value, SMALL_DENSE);
  OK(MXNDArrayFree(value));
}

static void monitoring(void) {
  PredictorHandle predictor;
  int sightings = 0;
  OK(MXPredCreate(MODEL, INPUT(1), &predictor));
  OK(MXPredSetMonitorCallback(predictor, monitor, &sightings, false));
  CHECK(predicts(predictor, SMALL_DATA, SMALL_OUTPUT) && sightings == 1);
  OK(MXPredFree(predictor));
}

static void *serve(void *predictor) {
  for (int i = 0; i < 50; i++) CHECK(predicts(predictor, FLOATS(0, 0, i), FLOATS(2 * i + 0.5f, 1)));
  OK(MXPredFree(predictor));
  return NULL;
}

static void a_predictor_per_thread(void) {
  PredictorHandle predictors[2];
  pthread_t threads[2];
  OK(MXPredCreateMultiThread(MODEL, INPUT(1), 2, predictors));
  for (int i = 0; i < 2; i++) OK(pthread_create(&threads[i], NULL, serve, predictors[i]));
  for (int i = 0; i < 2; i++) OK(pthread_join(threads[i], NULL));
}

static void array_lists(void) {
  NDListHandle list;
  uint32_t length, ndim;
  const char *key;
  const float *weight, *bias;
  const uint32_t *weight_shape, *bias_shape;
  OK(MXNDListCreate(params, params_size, &list, &length));
  OK(MXNDListGet(list, 0, &key, &weight, &weight_shape, &ndim));
  CHECK(length == 2 && equal(key, "arg:dense_weight"));
  CHECK(ndim == 2 && weight_shape[0] == 2 && weight_shape[1] == 3);
  OK(MXNDListGet(list, 1, &key, &bias, &bias_shape, &ndim));
  CHECK(equal(key, "arg:dense_bias") && ndim == 1 && bias_shape[0] == 2);
  CHECK(same_floats(weight, SMALL_WEIGHT) && same_floats(bias, SMALL_BIAS));
  FAILS(MXNDListGet(list, 7, &key, &bias, &bias_shape, &ndim), "7");
  OK(MXNDListFree(list));
  FAILS(MXNDListCreate(params, params_size - 1, &list, &length), "truncated");
}

static void mistakes(void) {
  PredictorHandle predictor;
  float buffer[7] = {0};
  uint32_t *shape, ndim;
  FAILS(MXPredCreate("{\"nodes\": [", params, params_size, CPU, 0, INPUT(1), &predictor), "JSON");
  FAILS(MXPredCreate(json, params, params_size / 2, CPU, 0, INPUT(1), &predictor), "truncated");
  FAILS(MXPredCreate(MODEL, NAMES("data"), LIST(uint32_t, 0, 2), LIST(uint32_t, 1, 7), &predictor),
        "dense");
  FAILS(MXPredCreatePartialOut(MODEL, INPUT(1), NAMES("absent"), &predictor), "absent");

  OK(MXPredCreate(MODEL, INPUT(1), &predictor));
  FAILS(MXPredSetInput(predictor, "absent", buffer, 3), "absent");
  FAILS(MXPredSetInput(predictor, "data", buffer, 7), "7");
  FAILS(MXPredGetOutput(predictor, 0, buffer, 7), "7");
  FAILS(MXPredGetOutput(predictor, 5, buffer, 2), "5");
  FAILS(MXPredGetOutputShape(predictor, 5, &shape, &ndim), "5");
  CHECK(predicts(predictor, SMALL_DATA, SMALL_OUTPUT));
  OK(MXPredFree(predictor));
}

int main(void) {
  export_model();
  predicting_and_reshaping();
  declared_dtypes();
  internal_outputs();
  stepping();
  monitoring();
  a_predictor_per_thread();
  array_lists();
  mistakes();
  return 0;
}
