/* Creating, copying, viewing, saving and loading arrays. */
#include "check.h"

static void creation(void) {
  NDArrayHandle narrow, wide;
  OK(MXNDArrayCreateEx(LIST(uint32_t, 2, 3), 2, CPU, 5, 1, INT32, &narrow));
  OK(MXNDArrayCreateEx64(LIST(int64_t, 4, 1, 2), 3, CPU, 0, 0, FLOAT64, &wide));

  int ndim, dtype, storage, device, id;
  const int *shape;
  const int64_t *shape64;
  OK(MXNDArrayGetShapeEx(wide, &ndim, &shape));
  CHECK(ndim == 3 && shape[0] == 4 && shape[1] == 1 && shape[2] == 2);
  OK(MXNDArrayGetShapeEx64(narrow, &ndim, &shape64));
  CHECK(ndim == 2 && shape64[0] == 2 && shape64[1] == 3);
  OK(MXNDArrayGetDType(narrow, &dtype));
  OK(MXNDArrayGetStorageType(narrow, &storage));
  OK(MXNDArrayGetContext(narrow, &device, &id));
  CHECK(dtype == INT32 && storage == 0 && device == CPU && id == 5);

  double values[8] = {1e300, -2, 3, 4, 5, 6, 7, 8}, copy[8];
  OK(MXNDArraySyncCopyFromCPU(wide, values, 8));
  OK(MXNDArraySyncCopyToCPU(wide, copy, 8));
  CHECK(!memcmp(copy, values, sizeof values));
  free_arrays(INPUTS(narrow, wide));
}

static void placeholder(void) {
  NDArrayHandle none;
  int ndim, dtype, storage, device, id;
  const int *shape;
  void *data = &none;
  OK(MXNDArrayCreateNone(&none));
  OK(MXNDArrayGetShapeEx(none, &ndim, &shape));
  OK(MXNDArrayGetDType(none, &dtype));
  OK(MXNDArrayGetStorageType(none, &storage));
  OK(MXNDArrayGetContext(none, &device, &id));
  OK(MXNDArrayGetData(none, &data));
  CHECK(ndim == 0 && dtype == -1 && storage == -1 && device == 0 && id == 0 && data == NULL);
  OK(MXNDArrayFree(none));
}

static void views_share_and_outlive_their_source(void) {
  NDArrayHandle source = array(SHAPE(3, 2), FLOATS(0, 1, 2, 3, 4, 5));
  NDArrayHandle rows, rows64, row, row64, flat, turned, detached;
  OK(MXNDArraySlice(source, 1, 3, &rows));
  OK(MXNDArraySlice64(source, 0, 2, &rows64));
  OK(MXNDArrayAt(source, 1, &row));
  OK(MXNDArrayAt64(rows, 1, &row64));
  OK(MXNDArrayReshape(source, 1, LIST(int, -1), &flat));
  OK(MXNDArrayReshape64(source, 3, LIST(dim_t, 1, -1, 0), true, &turned));
  OK(MXNDArrayDetach(source, &detached));
  OK(MXNDArrayFree(source));

  OK(MXNDArraySyncCopyFromCPU(row, LIST(float, 8, 9), 2));
  CHECK(has_shape(rows, SHAPE(2, 2)) && holds(rows, FLOATS(8, 9, 4, 5)));
  CHECK(holds(rows64, FLOATS(0, 1, 8, 9)));
  CHECK(has_shape(row64, SHAPE(2)) && holds(row64, FLOATS(4, 5)));
  CHECK(has_shape(flat, SHAPE(6)) && has_shape(turned, SHAPE(1, 3, 2)));
  CHECK(holds(flat, FLOATS(0, 1, 8, 9, 4, 5)) && holds(detached, FLOATS(0, 1, 8, 9, 4, 5)));
  free_arrays(INPUTS(rows, rows64, row, row64, flat, turned, detached));
}

static void copy_between_arrays(void) {
  NDArrayHandle from = array(SHAPE(2), FLOATS(1, 2)), to = array(SHAPE(2), FLOATS(0, 0));
  OK(MXNDArraySyncCopyFromNDArray(to, from, -1));
  OK(MXNDArrayWaitAll());
  CHECK(holds(to, FLOATS(1, 2)));
  free_arrays(INPUTS(from, to));
}

static void data_pointer_is_writable_and_stays_put(void) {
  NDArrayHandle values = array(SHAPE(2), FLOATS(1, 2)), *outputs = &values;
  void *before, *after;
  int count = 1;
  OK(MXNDArrayGetData(values, &before));
  OK(MXNDArrayWaitToWrite(values));
  ((float *)before)[0] = 3;
  OK(MXImperativeInvoke(op("square"), INPUTS(values), &count, &outputs, NO_PARAMETERS));
  OK(MXNDArrayWaitToRead(values));
  OK(MXNDArrayGetData(values, &after));
  CHECK(after == before && same_floats(after, FLOATS(9, 4)));
  OK(MXNDArrayFree(values));
}

static void raw_bytes(void) {
  NDArrayHandle saved = array(SHAPE(1, 2), FLOATS(1, 2)), loaded;
  size_t size;
  const char *bytes;
  OK(MXNDArraySaveRawBytes(saved, &size, &bytes));
  CHECK(size == 48);
  OK(MXNDArrayLoadFromRawBytes(bytes, size, &loaded));
  CHECK(has_shape(loaded, SHAPE(1, 2)) && holds(loaded, FLOATS(1, 2)));
  free_arrays(INPUTS(saved, loaded));
}

static void files(void) {
  NDArrayHandle saved[] = {array(SHAPE(2), FLOATS(1, 2)), array(SHAPE(1, 1), FLOATS(3))}, *loaded;
  uint32_t count, named;
  const char **names;
  OK(MXNDArraySave("ndarray.params", 2, saved, STRINGS("z", "a")));
  OK(MXNDArrayLoad("ndarray.params", &count, &loaded, &named, &names));
  CHECK(count == 2 && same_names(named, names, NAMES("z", "a")));
  CHECK(holds(loaded[0], FLOATS(1, 2)) && has_shape(loaded[1], SHAPE(1, 1)));
  free_arrays(count, loaded);

  char bytes[256];
  OK(MXNDArraySave("ndarray.params", 2, saved, NULL));
  const size_t size = take_file("ndarray.params", bytes, sizeof bytes);
  OK(MXNDArrayLoadFromBuffer(bytes, size, &count, &loaded, &named, &names));
  CHECK(count == 2 && named == 0 && holds(loaded[1], FLOATS(3)));
  free_arrays(count, loaded);
  free_arrays(2, saved);
}

static void a_shallow_copy_shares_memory(void) {
  NDArrayHandle source = array(SHAPE(1), FLOATS(1)), copy;
  OK(MXShallowCopyNDArray(source, &copy));
  OK(MXNDArraySyncCopyFromCPU(source, LIST(float, 2), 1));
  CHECK(holds(copy, FLOATS(2)));
  free_arrays(INPUTS(source, copy));
}

int main(void) {
  creation();
  placeholder();
  views_share_and_outlive_their_source();
  copy_between_arrays();
  data_pointer_is_writable_and_stays_put();
  raw_bytes();
  files();
  a_shallow_copy_shares_memory();
  return 0;
}
