/* The library uses a GPU where there is one, and elsewhere says what is missing. */
#include "check.h"

static const char *const SOURCE =
    "extern \"C\" __global__ void scale(float *x, float by) { x[threadIdx.x] *= by; }";

static void without_a_gpu(void) {
  NDArrayHandle made;
  CudaModuleHandle module;
  uint64_t bytes;
  int narrow;
  FAILS(MXNDArrayCreate(LIST(uint32_t, 2), 1, GPU, 0, 0, &made), "cannot use gpu(0)");
  CHECK(strstr(MXGetLastError(), "the NVIDIA driver is missing") ||
        strstr(MXGetLastError(), "NO_DEVICE"));
  FAILS(MXGetGPUMemoryInformation64(0, &bytes, &bytes), "cannot use gpu(0)");
  FAILS(MXGetGPUMemoryInformation(0, &narrow, &narrow), "cannot use gpu(0)");
  FAILS(MXRtcCudaModuleCreate(NULL, 0, NULL, 0, NULL, &module), "'source' is NULL");
  FAILS(MXRtcCudaKernelCreate(NULL, "scale", 0, NULL, NULL, NULL, &module), "'handle' is NULL");
  FAILS(MXRtcCudaKernelCall(NULL, 0, NULL, 1, 1, 1, 1, 1, 1, 0), "'handle' is NULL");
  OK(MXRtcCudaKernelFree(NULL));
  OK(MXRtcCudaModuleFree(NULL));
}

static void with_a_gpu(void) {
  NDArrayHandle numbers;
  CudaModuleHandle module;
  CudaKernelHandle kernel;
  uint64_t free_bytes, total_bytes;
  float by = 10;
  OK(MXNDArrayCreate(LIST(uint32_t, 2), 1, GPU, 0, 0, &numbers));
  OK(MXNDArraySyncCopyFromCPU(numbers, LIST(float, 4, 9), 2));
  NDArrayHandle roots = invoke("sqrt", INPUTS(numbers), NO_PARAMETERS);
  OK(MXRtcCudaModuleCreate(SOURCE, 0, NULL, 0, NULL, &module));
  OK(MXRtcCudaKernelCreate(module, "scale", 2, LIST(int, 1, 0), LIST(int, 0, 0),
                           LIST(int, FLOAT32, FLOAT32), &kernel));
  OK(MXRtcCudaModuleFree(module));
  OK(MXRtcCudaKernelCall(kernel, 0, HANDLES(roots, &by), 1, 1, 1, 2, 1, 1, 0));
  OK(MXRtcCudaKernelFree(kernel));
  CHECK(holds(roots, FLOATS(20, 30)));
  free_arrays(INPUTS(numbers, roots));
  OK(MXStorageEmptyCache(GPU, 0));
  OK(MXGetGPUMemoryInformation64(0, &free_bytes, &total_bytes));
  CHECK(0 < free_bytes && free_bytes < total_bytes);
  puts("computed on gpu(0)");
}

int main(void) {
  int count;
  OK(MXGetGPUCount(&count));
  (count ? with_a_gpu : without_a_gpu)();
  return 0;
}
