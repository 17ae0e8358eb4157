/* The rest of libcuda.so.1 that an operator needs. Device memory is the host's, and kernels and graphs
 * are counted but compute nothing. */
#include <stdlib.h>
#include <string.h>

#include "stubs.h"

int kernel_launches, captures, graph_launches, timings;

int cuEventElapsedTime() { return ++timings, SUCCESS; }

int cuLaunchKernel() { return ++kernel_launches, SUCCESS; }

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
SUCCEEDS(cuGraphDestroy)
SUCCEEDS(cuGraphExecDestroy)
SUCCEEDS(cuGraphInstantiateWithFlags)
SUCCEEDS(cuMemsetD32Async)
SUCCEEDS(cuModuleGetFunction)
SUCCEEDS(cuModuleLoadData)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuStreamEndCapture)
SUCCEEDS(cuStreamQuery)
SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuStreamWaitEvent)
