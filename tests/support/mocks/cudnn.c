/* Enough of libcudnn.so.9 to plan a convolution. MOCK_CUDNN is its version, as in 91100, and
 * MOCK_CUDNN_CUDA that of the CUDA that it was built for, as in 12080. MOCK_ENGINE says whether its one
 * engine "works", "fails" or is "absent". One that works is counted but computes nothing. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "stubs.h"

enum { SUGGESTIONS = 202, ENGINE_OF_SUGGESTION = 300, EXECUTION_FAILED = 5000 };

int engine_runs, live_descriptors;

static int engine_is(const char *state) { return !strcmp(getenv("MOCK_ENGINE"), state); }

size_t cudnnGetVersion(void) { return atoi(getenv("MOCK_CUDNN")); }

size_t cudnnGetCudartVersion(void) { return atoi(getenv("MOCK_CUDNN_CUDA")); }

int cudnnBackendGetAttribute(void *descriptor, int name, int type, int64_t room, int64_t *count) {
  *count = name == ENGINE_OF_SUGGESTION || (name == SUGGESTIONS && !engine_is("absent"));
  return (void)descriptor, (void)type, (void)room, SUCCESS;
}

int cudnnBackendExecute() { return engine_is("fails") ? EXECUTION_FAILED : (++engine_runs, SUCCESS); }

int cudnnBackendCreateDescriptor() { return ++live_descriptors, SUCCESS; }

int cudnnBackendDestroyDescriptor() { return --live_descriptors, SUCCESS; }

SUCCEEDS(cudnnBackendFinalize)
SUCCEEDS(cudnnBackendSetAttribute)
SUCCEEDS(cudnnCreate)
SUCCEEDS(cudnnGetStream)
SUCCEEDS(cudnnSetStream)
