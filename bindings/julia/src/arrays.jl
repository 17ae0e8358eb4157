# Devices, and arrays on them.

struct Context
    type::Cint
    id::Cint
end

cpu(id = 0) = Context(1, id)
gpu(id = 0) = Context(2, id)
gpu_count() = Int(result(C.MXGetGPUCount, Cint))
Base.show(io::IO, place::Context) = print(io, place.type == 2 ? "gpu" : "cpu", "($(place.id))")

"Names a dtype that Julia lacks. `Array` gives such elements as Float32, which holds them exactly."
abstract type BFloat16 end

"Each dtype's code."
const DTYPES = Dict(
    Float32 => 0, Float64 => 1, Float16 => 2, UInt8 => 3, Int32 => 4, Int8 => 5, Int64 => 6,
    Bool => 7, BFloat16 => 12,
)
const DTYPES_BY_CODE = Dict(code => T for (T, code) in DTYPES)

"The type that Julia holds a dtype's elements in."
host_type(T) = T === BFloat16 ? Float32 : T

"Seeds the random generators of all devices."
seed!(seed) = (check(C.MXRandomSeed(seed)); nothing)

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
    code = get(DTYPES, T, nothing)
    isnothing(code) && throw(ArgumentError("an NDArray cannot hold $T"))
    adopt(result(Ptr{Cvoid}) do out
        C.MXNDArrayCreateEx64(Int64[dims...], length(dims), place.type, place.id, 0, code, out)
    end)
end

"The library's arrays are row-major."
turned(array) = ndims(array) < 2 ? array : permutedims(array, ndims(array):-1:1)

function NDArray(values::AbstractArray, place::Context = cpu())
    array = uninitialized(eltype(values), size(values), place)
    check(C.MXNDArraySyncCopyFromCPU(array.handle, turned(Array(values)), length(values)))
    array
end

"The array itself if it is there already."
function NDArray(array::NDArray, place::Context)
    context(array) == place && return array
    nd._copyto(array; out = uninitialized(eltype(array), size(array), place))
end

"A number or one of Julia's arrays, with the dtype and on the device of `model`."
function like(model::NDArray, values)
    listed = values isa Number ? [values] : values
    astype(NDArray(Array{host_type(eltype(model))}(listed), context(model)), eltype(model))
end

"The array with its elements converted to `T`, or itself if they are of that type already."
astype(array::NDArray, T::Type) = eltype(array) === T ? array : nd.cast(array; dtype = T)

Base.copy(array::NDArray) = nd.identity(array)

function dense(array::NDArray)
    is_dense = result(out -> C.MXNDArrayGetStorageType(array.handle, out), Cint) == 0
    is_dense ? array : nd.cast_storage(array; stype = :default)
end

function Base.Array(stored::NDArray)
    array = astype(dense(stored), host_type(eltype(stored)))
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
    get(() -> throw(ArgumentError("Julia has no type for dtype $code")), DTYPES_BY_CODE, code)
end

function context(array::NDArray)
    id = Ref{Cint}()
    Context(result(out -> C.MXNDArrayGetContext(array.handle, out, id), Cint), id[])
end

Base.size(array::NDArray, axis::Integer) = axis > ndims(array) ? 1 : size(array)[axis]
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
