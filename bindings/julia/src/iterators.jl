# The library's data iterators.

"""
Each loop over it is one epoch, and gives batches as `(; data, label, pad)`. The last `pad` examples
of a batch only fill it up. `MXRS.CSVIter`, `MXRS.ImageRecordIter` and the like make one.
"""
mutable struct DataIter
    handle::Handle
    has_started::Bool
end

function iterator_name(kind)
    unused() = Ref{Ptr{Ptr{Cchar}}}()
    unsafe_string(result(Ptr{Cchar}) do name
        C.MXDataIterGetIterInfo(kind, name, Ref{Ptr{Cchar}}(), Ref{UInt32}(), unused(), unused(), unused())
    end)
end

function DataIter(name::String, parameters::Pair...)
    kind = only(filter(==(name) ∘ iterator_name, listed(C.MXListDataIters, UInt32, Cvoid)))
    given = formatted(parameters...)
    DataIter(create(out -> C.MXDataIterCreateIter(kind, given..., out), C.MXDataIterFree), false)
end

Base.IteratorSize(::Type{DataIter}) = Base.SizeUnknown()
Base.eltype(::Type{DataIter}) = @NamedTuple{data::NDArray, label::NDArray, pad::Int}

function Base.iterate(batches::DataIter)
    batches.has_started && check(C.MXDataIterBeforeFirst(batches.handle))
    batches.has_started = true
    iterate(batches, nothing)
end

function Base.iterate(batches::DataIter, ::Nothing)
    ask(getter, T) = result(out -> getter(batches.handle, out), T)
    ask(C.MXDataIterNext, Cint) == 0 && return nothing
    data, label = adopt(ask(C.MXDataIterGetData, Ptr{Cvoid})), adopt(ask(C.MXDataIterGetLabel, Ptr{Cvoid}))
    (; data, label, pad = Int(ask(C.MXDataIterGetPadNum, Cint))), nothing
end

macro iterator(signature, name)
    _, _, pairs = parts(signature)
    :(Base.@__doc__ $(esc(:($signature = DataIter($name, $(pairs...))))))
end

include("iterator_functions.jl")
