//! The rest of MXNet's exports. They let every program link and load, and calling one is an error
//! that says what is missing.

use super::boundary::*;

macro_rules! unsupported {
    ($($feature:literal: $($name:ident)+;)+) => {$($(
        /// C's calling convention lets this ignore its arguments.
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> c_int {
            refuse(stringify!($name), $feature)
        }
    )+)+};
}

fn refuse(function: &str, feature: &str) -> c_int {
    guard(|| bail!("{function}: mxrs does not support {feature} yet"))
}

unsupported! {
    "distributed stores":
        MXInitPSEnv MXKVStoreRunServer MXKVStoreSendCommmandToServers;
    "the profiler":
        MXAggregateProfileStatsPrint MXAggregateProfileStatsPrintEx MXDumpProcessProfile
        MXDumpProfile MXProcessProfilePause MXProfileAdjustCounter MXProfileCreateCounter
        MXProfileCreateDomain MXProfileCreateEvent MXProfileCreateFrame MXProfileCreateTask
        MXProfileDestroyHandle MXProfileDurationStart MXProfileDurationStop MXProfilePause
        MXProfileSetCounter MXProfileSetMarker MXSetProcessProfilerConfig MXSetProcessProfilerState
        MXSetProfilerConfig MXSetProfilerState;
    "shared memory":
        MXNDArrayCreateFromSharedMem MXNDArrayCreateFromSharedMemEx MXNDArrayGetSharedMemHandle;
    "legacy functions":
        MXFuncDescribe MXFuncInvoke MXFuncInvokeEx MXGetFunction;
    "mixed precision":
        MXReducePrecisionSymbol;
    "run-time compiled kernels":
        MXRtcCreate MXRtcCudaKernelCall MXRtcCudaKernelCreate MXRtcCudaKernelFree
        MXRtcCudaModuleCreate MXRtcCudaModuleFree MXRtcFree MXRtcPush;
    "the graph passes of NNVM":
        NNAddControlDeps NNGraphApplyPasses NNGraphCreate NNGraphFree NNGraphGetJSONAttr
        NNGraphGetSymbol NNGraphSetJSONAttr NNGraphSetNodeEntryListAttr_;
    "gradients as symbols":
        MXSymbolGrad;
    "C++ extensions":
        MXEnginePushAsync MXEnginePushAsyncND MXEnginePushSync MXEnginePushSyncND MXLoadLib
        MXTVMBridge;
}
