/* The rest of libcuda.so.1 that an operator needs. Device memory is the host's, and kernels and graphs
 * are counted but compute nothing. */
#include <stdlib.h>
#include <string.h>

#include "stubs.h"

int kernel_launches, captures, graph_launches, timings, waits, tensor_maps;

int cuStreamSynchronize() { return ++waits, SUCCESS; }

int cuTensorMapEncodeTiled() { return ++tensor_maps, SUCCESS; }

int cuTensorMapEncodeIm2col() { return ++tensor_maps, SUCCESS; }

int cuEventElapsedTime() { return ++timings, SUCCESS; }

/* A test may set this to have so many lookups of a kernel run out of memory. That spoils the module. */
int failing_lookups;

int cuModuleLoadData(int **is_spoilt) { return *is_spoilt = calloc(1, sizeof(int)), SUCCESS; }

int cuModuleGetFunction(int **function, int *is_spoilt) {
  enum { OUT_OF_MEMORY = 2 };
  if (failing_lookups > 0) return failing_lookups--, *is_spoilt = 1, OUT_OF_MEMORY;
  return *function = is_spoilt, SUCCESS;
}

int cuLaunchKernelEx(const void *config, const int *is_spoilt) {
  enum { UNKNOWN = 999 };
  return (void)config, *is_spoilt ? UNKNOWN : (++kernel_launches, SUCCESS);
}

int cuStreamBeginCapture_v2() { return ++captures, SUCCESS; }

int cuGraphLaunch() { return ++graph_launches, SUCCESS; }

int cuMemAlloc_v2(void **block, size_t bytes) { return *block = calloc(bytes, 1), SUCCESS; }

int cuMemFree_v2(void *block) { return free(block), SUCCESS; }

int cuMemHostAlloc(void **block, size_t bytes) { return cuMemAlloc_v2(block, bytes); }

int cuMemcpyAsync(void *to, const void *from, size_t bytes) { return memcpy(to, from, bytes), SUCCESS; }

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks) { return *blocks = 1, SUCCESS; }

SUCCEEDS(cuDeviceGetName)
SUCCEEDS(cuEventCreate)
SUCCEEDS(cuEventDestroy_v2)
SUCCEEDS(cuEventQuery)
SUCCEEDS(cuEventRecord)
SUCCEEDS(cuEventSynchronize)
SUCCEEDS(cuFuncSetAttribute)
SUCCEEDS(cuGraphDestroy)
SUCCEEDS(cuGraphExecDestroy)
SUCCEEDS(cuGraphInstantiateWithFlags)
SUCCEEDS(cuMemsetD32Async)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuStreamEndCapture)
SUCCEEDS(cuStreamQuery)
SUCCEEDS(cuStreamWaitEvent)
