"""
Arrays, operators, gradients, optimisers, data iterators and saved models of mxrs. Shapes and
operators' axes are as in Python; indexing and dot syntax are as in Julia.
"""
module MXRS

# The work is in the library, so optimising this code would only make a program start later.
Base.Experimental.@optlevel 1

export Context, MXNetError, Model, NDArray, astype, context, cpu, gpu, gpu_count, nd, predict
export attach_grad!, backward!, grad, pause, record
export Adam, SGD, update!

"Every C function. The library is the one that MXNET_LIBRARY_PATH names, or else the system's."
module C
library = "libmxnet"
__init__() = global library = get(ENV, "MXNET_LIBRARY_PATH", library)
include("functions.jl")
end

include("handles.jl")
include("arrays.jl")
include("autograd.jl")
include("operators.jl")
include("arithmetic.jl")
include("indexing.jl")
include("optimizers.jl")
include("iterators.jl")
include("models.jl")

end
