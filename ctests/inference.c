/* Every variant of shape and dtype inference. */
#include "check.h"

enum { ARGUMENTS, OUTPUTS, AUXILIARY };

/* The variants differ only in their integer types, so one body serves all. A full variant
 * reports that it could not finish; a partial one always claims to have. */
#define CHECK_SHAPE_INFERENCE(infer, is_partial, Bound, Dim, Size, Ndim)                        \
  do {                                                                                          \
    Size sizes[3];                                                                              \
    const Ndim *ndims[3];                                                                       \
    const Dim **shapes[3];                                                                      \
    int complete = 0;                                                                           \
    OK(infer(net, NAMES("data"), LIST(Bound, 0, 2), LIST(Dim, 5, 3), RESULTS, &complete));      \
    CHECK(complete && sizes[ARGUMENTS] == 5 && sizes[OUTPUTS] == 1 && sizes[AUXILIARY] == 2);   \
    CHECK(ndims[ARGUMENTS][1] == 2 && shapes[ARGUMENTS][1][0] == 2);                            \
    CHECK(shapes[ARGUMENTS][1][1] == 3);                                                        \
    CHECK(ndims[OUTPUTS][0] == 2 && shapes[OUTPUTS][0][0] == 5 && shapes[OUTPUTS][0][1] == 2);  \
    CHECK(ndims[AUXILIARY][1] == 1 && shapes[AUXILIARY][1][0] == 2);                            \
    OK(infer(net, 1, NULL, LIST(Bound, 0, 2), LIST(Dim, 7, 3), RESULTS, &complete));            \
    CHECK(complete && shapes[OUTPUTS][0][0] == 7);                                              \
    OK(infer(net, NAMES("dense_bias"), LIST(Bound, 0, 1), LIST(Dim, 2), RESULTS, &complete));   \
    CHECK(complete == is_partial);                                                              \
    if (is_partial) CHECK(ndims[ARGUMENTS][0] == 0 && shapes[ARGUMENTS][2][0] == 2);            \
    FAILS(infer(net, NAMES("data", "dense_bias"), LIST(Bound, 0, 2, 3), LIST(Dim, 5, 3, 9),     \
                RESULTS, &complete),                                                            \
          "dense");                                                                             \
  } while (0)

#define RESULT(kind) &sizes[kind], &ndims[kind], &shapes[kind]
#define RESULTS RESULT(ARGUMENTS), RESULT(OUTPUTS), RESULT(AUXILIARY)

static void shape_inference(SymbolHandle net) {
  CHECK_SHAPE_INFERENCE(MXSymbolInferShape, 0, uint32_t, uint32_t, uint32_t, uint32_t);
  CHECK_SHAPE_INFERENCE(MXSymbolInferShapePartial, 1, uint32_t, uint32_t, uint32_t, uint32_t);
  CHECK_SHAPE_INFERENCE(MXSymbolInferShapeEx, 0, uint32_t, int, uint32_t, int);
  CHECK_SHAPE_INFERENCE(MXSymbolInferShapePartialEx, 1, uint32_t, int, uint32_t, int);
  CHECK_SHAPE_INFERENCE(MXSymbolInferShapeEx64, 0, int64_t, int64_t, size_t, int);
  CHECK_SHAPE_INFERENCE(MXSymbolInferShapePartialEx64, 1, int64_t, int64_t, size_t, int);
}

static void dimensions_beyond_32_bits(SymbolHandle net) {
  const int64_t rows = INT64_C(5) << 32;
  size_t sizes[3];
  const int *ndims[3];
  const int64_t **shapes[3];
  int complete;
  OK(MXSymbolInferShapeEx64(net, NAMES("data"), LIST(int64_t, 0, 2), LIST(int64_t, rows, 3),
                            RESULTS, &complete));
  CHECK(complete && shapes[OUTPUTS][0][0] == rows);
}

#define DTYPES &sizes[0], &dtypes[0], &sizes[1], &dtypes[1], &sizes[2], &dtypes[2]

static void dtype_inference(SymbolHandle net) {
  uint32_t sizes[3];
  const int *dtypes[3];
  int complete;
  OK(MXSymbolInferType(net, NAMES("data"), LIST(int, FLOAT64), DTYPES, &complete));
  CHECK(complete && sizes[ARGUMENTS] == 5 && sizes[OUTPUTS] == 1 && sizes[AUXILIARY] == 2);
  CHECK(dtypes[ARGUMENTS][1] == FLOAT64 && dtypes[OUTPUTS][0] == FLOAT64);
  CHECK(dtypes[AUXILIARY][1] == FLOAT64);

  SymbolHandle cast = layer("Cast", "cast", variable("x"), PARAMETER("dtype", "int32"));
  OK(MXSymbolInferType(cast, NO_PARAMETERS, DTYPES, &complete));
  CHECK(!complete);
  OK(MXSymbolInferTypePartial(cast, NO_PARAMETERS, DTYPES, &complete));
  CHECK(complete && dtypes[ARGUMENTS][0] == -1 && dtypes[OUTPUTS][0] == INT32);
  OK(MXSymbolFree(cast));
}

int main(void) {
  SymbolHandle net = layer("BatchNorm", "norm", small_network(), NO_PARAMETERS);
  shape_inference(net);
  dtype_inference(net);
  dimensions_beyond_32_bits(net);
  OK(MXSymbolFree(net));
  return 0;
}
