# Errors, out-parameters, and the library's objects.

"A failure in the library, with its message."
struct MXNetError <: Exception
    message::String
end

Base.showerror(io::IO, error::MXNetError) = print(io, error.message)

check(status) = status == 0 || throw(MXNetError(unsafe_string(C.MXGetLastError())))

"What a function with one out-parameter leaves there."
function result(call, ::Type{T}) where {T}
    out = Ref{T}(0)
    check(call(out))
    out[]
end

elements(pointer, count) = [unsafe_load(pointer, at) for at in 1:count]

"The pointers that a function gives as a count of type `N` and an array."
function listed(call, ::Type{N}, ::Type{T}) where {N,T}
    count = Ref{N}(0)
    elements(result(out -> call(count, out), Ptr{Ptr{T}}), count[])
end

"One of the library's objects. It is freed when it is collected."
mutable struct Handle
    pointer::Ptr{Cvoid}
    Handle(pointer::Ptr, free) = finalizer(it -> (free(it.pointer); it.pointer = C_NULL), new(pointer))
end

create(call, free) = Handle(result(call, Ptr{Cvoid}), free)

# With these, a call keeps the handles among its arguments alive.
Base.unsafe_convert(::Type{Ptr{Cvoid}}, handle::Handle) = handle.pointer

struct Handles
    owners::Vector{Handle}
    pointers::Vector{Ptr{Cvoid}}
end

Handles(owners) = Handles(owners, [owner.pointer for owner in owners])
Base.unsafe_convert(::Type{Ptr{Ptr{Cvoid}}}, handles::Handles) = pointer(handles.pointers)
