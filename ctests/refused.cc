// The functions that always fail say what to use instead. In C++, for their default arguments.
#include "check.h"

extern "C" int MXTVMBridge(void *);

int main() {
  FAILS(MXRtcCreate(nullptr, 0, 0, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr),
        "use MXRtcCudaModuleCreate");
  FAILS(MXRtcPush(nullptr, 0, 0, nullptr, nullptr, 1, 1, 1, 1, 1, 1), "use MXRtcCudaModuleCreate");
  FAILS(MXRtcFree(nullptr), "use MXRtcCudaModuleCreate");
  FAILS(MXSymbolGrad(nullptr, 0, nullptr, nullptr), "autograd");
  FAILS(MXLoadLib("libabsent.so", 0), "libabsent.so: ");
  FAILS(MXTVMBridge(nullptr), "DLPack");
  FAILS(MXEnginePushAsync(nullptr, nullptr, nullptr, nullptr, nullptr, 0, nullptr, 0), "C++ objects");
  FAILS(MXEnginePushSync(nullptr, nullptr, nullptr, nullptr, nullptr, 0, nullptr, 0), "C++ objects");
  FAILS(MXEnginePushAsyncND(nullptr, nullptr, nullptr, nullptr, nullptr, 0, nullptr, 0),
        "use MXCustomOpRegister");
  FAILS(MXEnginePushSyncND(nullptr, nullptr, nullptr, nullptr, nullptr, 0, nullptr, 0),
        "use MXCustomOpRegister");
}
