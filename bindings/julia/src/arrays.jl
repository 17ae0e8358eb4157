# Devices, and arrays on them.

struct Context
    type::Cint
    id::Cint
end

cpu(id = 0) = Context(1, id)
gpu(id = 0) = Context(2, id)
gpu_count() = Int(result(C.MXGetGPUCount, Cint))
Base.show(io::IO, place::Context) = print(io, place.type == 2 ? "gpu" : "cpu", "($(place.id))")

"In the order of their codes."
const DTYPES = (Float32, Float64, Float16, UInt8, Int32, Int8, Int64, Bool)

"The collector cannot see arrays' memory, so it is run after this many new elements."
const ELEMENTS_PER_COLLECTION = 1 << 28
const elements_made = Threads.Atomic{Int}(0)

"""
    NDArray(array, context = cpu())

A copy of an array on a device. `Array` copies it back, after waiting for it.
"""
struct NDArray
    handle::Handle
end

"Takes over a handle."
function adopt(pointer::Ptr{Cvoid})
    array = NDArray(Handle(pointer, C.MXNDArrayFree))
    if Threads.atomic_add!(elements_made, length(array)) > ELEMENTS_PER_COLLECTION
        elements_made[] = 0
        GC.gc()
    end
    array
end

handles(arrays) = Handles(Handle[array.handle for array in arrays])

function uninitialized(T, dims, place)
    code = findfirst(==(T), DTYPES)
    isnothing(code) && throw(ArgumentError("an NDArray cannot hold $T"))
    adopt(result(Ptr{Cvoid}) do out
        C.MXNDArrayCreateEx64(Int64[dims...], length(dims), place.type, place.id, 0, code - 1, out)
    end)
end

"The library's arrays are row-major."
turned(array) = permutedims(array, ndims(array):-1:1)

function NDArray(values::AbstractArray, place::Context = cpu())
    array = uninitialized(eltype(values), size(values), place)
    check(C.MXNDArraySyncCopyFromCPU(array.handle, turned(Array(values)), length(values)))
    array
end

"The array itself if it is there already."
function NDArray(array::NDArray, place::Context)
    context(array) == place && return array
    copied = uninitialized(eltype(array), size(array), place)
    check(C.MXNDArraySyncCopyFromNDArray(copied.handle, array.handle, -1))
    copied
end

function Base.Array(array::NDArray)
    values = Array{eltype(array)}(undef, reverse(size(array)))
    check(C.MXNDArraySyncCopyToCPU(array.handle, values, length(values)))
    turned(values)
end

function Base.size(array::NDArray)
    rank, handle = Ref{Cint}(), array.handle
    GC.@preserve handle begin
        Tuple(elements(result(out -> C.MXNDArrayGetShapeEx64(handle, rank, out), Ptr{Int64}), rank[]))
    end
end

function Base.eltype(array::NDArray)
    code = result(out -> C.MXNDArrayGetDType(array.handle, out), Cint)
    code < length(DTYPES) || throw(ArgumentError("Julia has no type for dtype $code"))
    DTYPES[code + 1]
end

function context(array::NDArray)
    id = Ref{Cint}()
    Context(result(out -> C.MXNDArrayGetContext(array.handle, out, id), Cint), id[])
end

Base.length(array::NDArray) = prod(size(array))
Base.ndims(array::NDArray) = length(size(array))
Base.show(io::IO, x::NDArray) = print(io, "NDArray($(eltype(x)), $(size(x)), $(context(x)))")

"The arrays of a .params file. Those without names are under \"0\", \"1\" and so on."
function load(path)
    count, names = Ref{UInt32}(), Ref{Ptr{Ptr{Cchar}}}()
    pointers = listed((size, out) -> C.MXNDArrayLoad(path, size, out, count, names), UInt32, Cvoid)
    keys = count[] > 0 ? unsafe_string.(elements(names[], count[])) : string.(eachindex(pointers) .- 1)
    Dict{String,NDArray}(zip(keys, adopt.(pointers)))
end

function save(path, arrays::AbstractDict)
    names = String[string(name) for name in keys(arrays)]
    check(C.MXNDArraySave(path, length(arrays), handles(values(arrays)), names))
    nothing
end
