/* A libcublasLt.so.12 that opens, and has no algorithm for any product. */
#include "stubs.h"

enum { NOT_SUPPORTED = 15 };

int cublasLtMatmulDescCreate() { return NOT_SUPPORTED; }

SUCCEEDS(cublasLtCreate)
SUCCEEDS(cublasLtGetVersion)
