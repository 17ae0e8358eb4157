/* Building sparse arrays from their parts, reading them back, and pulling rows from a store. */
#include "check.h"

enum { INT64 = 6, ROW_SPARSE = 1, CSR = 2 };

static void put(NDArrayHandle sparse, int part, NDArrayHandle from) {
  OK(MXNDArraySyncCopyFromNDArray(sparse, from, part));
  OK(MXNDArrayFree(from));
}

static NDArrayHandle no_rows(void) {
  NDArrayHandle made;
  OK(MXNDArrayCreateSparseEx64(ROW_SPARSE, LIST(int64_t, 3, 1), 2, CPU, 0, 1, FLOAT32, 1,
                               LIST(int, INT64), NULL, NULL, &made));
  return made;
}

static int stores(NDArrayHandle sparse, size_t count, const float *want) {
  NDArrayHandle values;
  OK(MXNDArrayGetDataNDArray(sparse, &values));
  int same = holds(values, count, want);
  OK(MXNDArrayFree(values));
  return same;
}

static void a_matrix_from_its_parts(void) {
  NDArrayHandle matrix, indices, vector = array(SHAPE(3, 1), FLOATS(1, 10, 100));
  int dtype;
  int64_t columns[2];
  OK(MXNDArrayCreateSparseEx(CSR, LIST(uint32_t, 2, 3), 2, CPU, 0, 1, FLOAT32, 2,
                             LIST(int, INT64, INT64), NULL, NULL, &matrix));
  put(matrix, -1, array(SHAPE(2), FLOATS(5, 7)));
  FAILS(MXNDArraySyncCheckFormat(matrix, false), "indices of shape");
  put(matrix, 0, array(SHAPE(3), FLOATS(0, 1, 2)));
  put(matrix, 1, array(SHAPE(2), FLOATS(2, 0)));
  OK(MXNDArraySyncCheckFormat(matrix, true));

  OK(MXNDArrayGetAuxType(matrix, 1, &dtype));
  OK(MXNDArrayGetAuxNDArray(matrix, 1, &indices));
  OK(MXNDArraySyncCopyToCPU(indices, columns, 2));
  CHECK(dtype == INT64 && columns[0] == 2 && columns[1] == 0 && stores(matrix, FLOATS(5, 7)));
  FAILS(MXNDArrayGetAuxType(matrix, 2, &dtype), "auxiliary array 2");

  NDArrayHandle product = invoke("dot", INPUTS(matrix, vector), NO_PARAMETERS);
  CHECK(holds(product, FLOATS(500, 7)));
  free_arrays(INPUTS(matrix, indices, vector, product));
}

static void rows_from_a_store(void) {
  KVStoreHandle numbered, named;
  NDArrayHandle table = no_rows(), out = no_rows(), wanted = array(SHAPE(1), FLOATS(2));
  put(table, -1, array(SHAPE(2, 1), FLOATS(4, 6)));
  put(table, 0, array(SHAPE(2), FLOATS(0, 2)));
  OK(MXKVStoreCreate("local", &numbered));
  OK(MXKVStoreInit(numbered, 1, LIST(int, 7), &table));
  OK(MXKVStorePullRowSparse(numbered, 1, LIST(int, 7), &out, &wanted, 0));
  CHECK(stores(out, FLOATS(6)));

  OK(MXNDArraySyncCopyFromCPU(wanted, LIST(float, 0), 1));
  OK(MXKVStoreCreate("local", &named));
  OK(MXKVStoreInitEx(named, 1, STRINGS("w"), &table));
  OK(MXKVStorePullRowSparseEx(named, 1, STRINGS("w"), &out, &wanted, 0));
  CHECK(stores(out, FLOATS(4)));
  free_arrays(INPUTS(table, out, wanted));
  OK(MXKVStoreFree(numbered));
  OK(MXKVStoreFree(named));
}

int main(void) {
  a_matrix_from_its_parts();
  rows_from_a_store();
  return 0;
}
