/* Enough of libcuda.so.1 to open its devices. MOCK_DRIVER is its version, as in 12040, and MOCK_GPUS
 * lists their compute capabilities, as in "70 90". A context is its device's number plus one. */
#include <stdint.h>
#include <stdlib.h>

#include "stubs.h"

enum { INVALID_DEVICE = 101, INVALID_CONTEXT = 201, MAJOR = 75, MINOR = 76 };

static _Thread_local uintptr_t current;

/* 0 past the last. */
static int capability(int device) {
  char *rest = getenv("MOCK_GPUS");
  while (device-- > 0) strtol(rest, &rest, 10);
  return (int)strtol(rest, NULL, 10);
}

int cuInit(unsigned flags) { return (void)flags, SUCCESS; }

int cuDriverGetVersion(int *version) { return *version = atoi(getenv("MOCK_DRIVER")), SUCCESS; }

int cuDeviceGetCount(int *count) {
  for (*count = 0; capability(*count);) ++*count;
  return SUCCESS;
}

int cuDeviceGet(int *device, int ordinal) {
  return *device = ordinal, capability(ordinal) ? SUCCESS : INVALID_DEVICE;
}

int cuDeviceGetAttribute(int *value, int which, int device) {
  *value = which == MAJOR ? capability(device) / 10 : which == MINOR ? capability(device) % 10 : 1;
  return SUCCESS;
}

int cuDevicePrimaryCtxRetain(uintptr_t *context, int device) { return *context = device + 1, SUCCESS; }

int cuCtxGetCurrent(uintptr_t *context) { return *context = current, SUCCESS; }

int cuCtxSetCurrent(uintptr_t context) { return current = context, SUCCESS; }

int cuStreamCreateWithPriority(uintptr_t *stream, unsigned flags, int priority) {
  return (void)flags, (void)priority, *stream = 1, current ? SUCCESS : INVALID_CONTEXT;
}

/* The size tells which context was current. */
int cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes) {
  return *free_bytes = *total_bytes = current << 30, current ? SUCCESS : INVALID_CONTEXT;
}
