"Arrays, operators and saved models of mxrs. Shapes and axes are in the same order as in Python."
module MXRS

export Context, MXNetError, Model, NDArray, context, cpu, gpu, gpu_count, nd, predict

"Every C function. The library is the one that MXNET_LIBRARY_PATH names, or else the system's."
module C
library = "libmxnet"
__init__() = global library = get(ENV, "MXNET_LIBRARY_PATH", library)
include("functions.jl")
end

include("handles.jl")
include("arrays.jl")
include("operators.jl")
include("models.jl")

end
