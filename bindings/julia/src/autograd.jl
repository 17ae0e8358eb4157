# Recording operators, and their gradients.

"""
Whether operators are recorded, and whether they behave as in training. The library keeps this for
each thread, but tasks share threads and move between them. So each task keeps its own, which the
library has only during a call.
"""
struct Mode
    is_recording::Bool
    is_training::Bool
end

mode() = get(task_local_storage(), Mode, nothing)::Union{Mode,Nothing}
is_recording() = something(mode(), Mode(false, false)).is_recording

function swap_mode(wanted::Mode)
    was_recording, was_training = Ref{Cint}(), Ref{Cint}()
    check(C.MXAutogradSetIsRecording(wanted.is_recording, was_recording))
    check(C.MXAutogradSetIsTraining(wanted.is_training, was_training))
    Mode(was_recording[] != 0, was_training[] != 0)
end

"Makes a call of the library, which must not yield, in this task's mode."
function in_mode(call)
    wanted = mode()
    isnothing(wanted) && return call()
    before = swap_mode(wanted)
    try
        call()
    finally
        swap_mode(before)
    end
end

"""
    record(work; train = true)

Runs `work`, and records the operators that this task calls for `backward!` and `grad`.
With `train`, Dropout and BatchNorm behave as in training.
"""
record(work; train = true) = task_local_storage(work, Mode, Mode(true, train))

"Runs `work` without recording, even inside `record`."
pause(work; train = false) = task_local_storage(work, Mode, Mode(false, train))

"""
    attach_grad!(x; add = false)

Gives `x` a gradient, which `backward!` overwrites, or with `add` adds to. Returns `x`.
"""
function attach_grad!(x::NDArray; add = false)
    request, gradient = UInt32[add ? 3 : 1], pause(() -> nd.zeros_like(x))
    check(C.MXAutogradMarkVariables(1, handles([x]), request, handles([gradient])))
    x
end

"""
    backward!(y; retain_graph = false)

Differentiates the sum of a recorded array, or of a vector of them, and stores the gradients.
Without `retain_graph`, what was recorded is freed.
"""
function backward!(heads; retain_graph = false)
    differentiate(heads, NDArray[], retain_graph, false)
    nothing
end

"""
    grad(x)
    grad(y, xs; create_graph = false, retain_graph = create_graph)

The gradient that `backward!` stored for `x`. The second form instead returns the gradients of `y`
with respect to the vector `xs`. With `create_graph` they can be differentiated in turn.
"""
function grad(x::NDArray)
    pointer = result(out -> C.MXNDArrayGetGrad(x.handle, out), Ptr{Cvoid})
    pointer == C_NULL && throw(ArgumentError("$x has no gradient: call attach_grad! first"))
    NDArray(Handle(pointer, C.MXNDArrayFree))
end

function grad(heads, variables::AbstractVector; create_graph = false, retain_graph = create_graph)
    isempty(variables) ? NDArray[] : differentiate(heads, variables, retain_graph, create_graph)
end

function differentiate(heads, variables, retain_graph, create_graph)
    ys, storage_types = as_vector(heads), Ref{Ptr{Cint}}()
    pointers = result(Ptr{Ptr{Cvoid}}) do out
        C.MXAutogradBackwardEx(
            length(ys), handles(ys), C_NULL, length(variables), handles(variables),
            retain_graph, create_graph, true, out, storage_types,
        )
    end
    NDArray[adopt(pointer) for pointer in elements(pointers, length(variables))]
end

as_vector(array::NDArray) = [array]
as_vector(arrays) = collect(NDArray, arrays)

"The same elements, through which no gradient flows."
Base.detach(x::NDArray) = NDArray(create(out -> C.MXNDArrayDetach(x.handle, out), C.MXNDArrayFree))
