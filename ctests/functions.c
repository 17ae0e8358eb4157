/* The legacy functions, and the packed ones. */
#include "check.h"

/* Exported, but outside upstream's three headers. */
typedef union {
  int64_t integer;
  void *handle;
  const char *string;
} Packed;
enum { INTEGER = 0, NOTHING = 4, OBJECT = 8, STRING = 11, ARRAY = 14 };
int MXNetFuncListGlobalNames(int *count, const char ***names);
int MXNetFuncGetGlobal(const char *name, void **function);
int MXNetFuncCall(void *function, Packed *values, int *codes, int count, Packed *result, int *code);
int MXNetFuncFree(void *function);
int MXNetObjectFree(void *object);

static FunctionHandle function(const char *name, uint32_t arrays, uint32_t scalars, int mask) {
  FunctionHandle found;
  uint32_t counts[3];
  int found_mask;
  OK(MXGetFunction(name, &found));
  OK(MXFuncDescribe(found, &counts[0], &counts[1], &counts[2], &found_mask));
  CHECK(counts[0] == arrays && counts[1] == scalars && counts[2] == 1 && found_mask == mask);
  return found;
}

static void listing(void) {
  uint32_t count;
  FunctionHandle *all, found;
  OK(MXListFunctions(&count, &all));
  CHECK(count == 4 && all[0] == function("_set_value", 0, 1, 1));
  OK(MXGetFunction("relu", &found));
  CHECK(found == NULL);
  FAILS(MXFuncInvoke(op("relu"), NULL, NULL, NULL), "not a legacy function");
}

static void arithmetic(void) {
  NDArrayHandle matrix = array(SHAPE(2, 2), FLOATS(1, 2, 3, 4)), filled;
  NDArrayHandle columns = array(SHAPE(2), FLOATS(1, 0)), values = array(SHAPE(2), FLOATS(8, 9));
  OK(MXNDArrayCreateNone(&filled));
  OK(MXFuncInvoke(function("fill_element_0index", 3, 0, 5), HANDLES(matrix, values, columns), NULL,
                  &filled));
  CHECK(holds(filled, FLOATS(1, 8, 9, 4)));
  OK(MXFuncInvoke(function("_onehot_encode", 2, 0, 5), HANDLES(columns, matrix), NULL, &matrix));
  CHECK(holds(matrix, FLOATS(0, 1, 1, 0)));
  OK(MXFuncInvoke(function("_set_value", 0, 1, 1), NULL, LIST(float, 2.5f), &values));
  CHECK(holds(values, FLOATS(2.5f, 2.5f)));
  free_arrays(INPUTS(matrix, filled, columns, values));
}

static void decoding(void) {
  char image[] = "P6 2 1 255\n\1\2\3\4\5\6", *key = "str_img", *bytes = image;
  const float size = sizeof image - 1;
  FunctionHandle decode = function("_imdecode", 1, 7, 5);
  NDArrayHandle none, whole, mean = array(SHAPE(3, 1, 1), FLOATS(1, 1, 1));
  NDArrayHandle batch = array(SHAPE(2, 3, 1, 1), FLOATS(0, 0, 0, 0, 0, 0));
  OK(MXNDArrayCreateNone(&none));
  OK(MXNDArrayCreateNone(&whole));
  OK(MXFuncInvokeEx(decode, &none, LIST(float, 0, 0, 0, 0, 0, 3, size), &whole, 1, &key, &bytes));
  CHECK(has_shape(whole, SHAPE(3, 1, 2)) && holds(whole, FLOATS(3, 6, 2, 5, 1, 4)));
  OK(MXFuncInvokeEx(decode, &mean, LIST(float, 1, 1, 0, 2, 1, 3, size), &batch, 1, &key, &bytes));
  CHECK(holds(batch, FLOATS(0, 0, 0, 5, 4, 3)));
  FAILS(MXFuncInvokeEx(decode, &none, LIST(float, 0, 0, 0, 3, 1, 3, size), &whole, 1, &key, &bytes),
        "not a region");
  FAILS(MXFuncInvokeEx(decode, &none, LIST(float, 0, 0, 0, 0, 0, 3, size), &batch, 1, &key, &bytes),
        "the output is");
  free_arrays(INPUTS(none, whole, mean, batch));
}

static Packed call(const char *name, int count, Packed *values, int *codes, int wanted_code) {
  void *found;
  Packed result;
  int code;
  OK(MXNetFuncGetGlobal(name, &found));
  OK(MXNetFuncCall(found, values, codes, count, &result, &code));
  OK(MXNetFuncFree(found));
  CHECK(code == wanted_code);
  return result;
}

static void packed(void) {
  int count;
  const char **names;
  OK(MXNetFuncListGlobalNames(&count, &names));
  CHECK(find(count, names, 1, "_npi.zeros") >= 0);
  Packed two = call("_Integer", 1, &(Packed){.integer = 2}, LIST(int, INTEGER), OBJECT);
  Packed arguments[] = {two, {0}, {.string = "cpu(0)"}};
  Packed zeros = call("_npi.zeros", 3, arguments, LIST(int, OBJECT, NOTHING, STRING), ARRAY);
  CHECK(holds(zeros.handle, FLOATS(0, 0)));
  OK(MXNetObjectFree(two.handle));
  OK(MXNDArrayFree(zeros.handle));
}

int main(void) {
  listing();
  arithmetic();
  decoding();
  packed();
  return 0;
}
