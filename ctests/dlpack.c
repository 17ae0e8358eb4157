/* Sharing memory through DLPack. */
#include "check.h"

struct Managed {
  void *data;
  int device_type, device_id, ndim;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
  void *context;
  void (*deleter)(struct Managed *);
};

static void count_deletion(struct Managed *tensor) { ++*(int *)tensor->context; }

static void an_export_outlives_its_array(void) {
  NDArrayHandle source = array(SHAPE(2), FLOATS(1, 2)), imported;
  DLManagedTensorHandle kept, unused;
  OK(MXNDArrayToDLPack(source, &kept));
  OK(MXNDArrayToDLPack(source, &unused));
  OK(MXNDArrayCallDLPackDeleter(unused));
  OK(MXNDArrayCallDLPackDeleter(NULL));
  OK(MXNDArrayFree(source));
  const struct Managed *view = kept;
  CHECK(view->code == 2 && view->bits == 32 && view->shape[0] == 2 && !view->strides);
  OK(MXNDArrayFromDLPack(kept, &imported));
  CHECK(holds(imported, FLOATS(1, 2)));
  OK(MXNDArrayFree(imported));
}

static void an_import_shares_its_memory(void) {
  float values[] = {0, 1, 2};
  int deleted = 0;
  NDArrayHandle imported;
  struct Managed tensor = {values, CPU, 0, 1, 2, 32, 1, LIST(int64_t, 2), LIST(int64_t, 2),
                           sizeof(float), &deleted, count_deletion};
  FAILS(MXNDArrayFromDLPackEx(&tensor, true, &imported), "strides");
  tensor.strides[0] = 1;
  OK(MXNDArrayFromDLPackEx(&tensor, true, &imported));
  memset(&tensor, 0, sizeof tensor);
  values[2] = 5;
  CHECK(holds(imported, FLOATS(1, 5)) && deleted == 0);
  OK(MXNDArrayFree(imported));
  CHECK(deleted == 1);
}

int main(void) {
  an_export_outlives_its_array();
  an_import_shares_its_memory();
  return 0;
}
