# Julia's indexing. Reading copies, and gradients flow through it.

Base.axes(x::NDArray) = Base.OneTo.(size(x))
Base.axes(x::NDArray, axis::Integer) = Base.OneTo(size(x, axis))
Base.firstindex(::NDArray, axis = 1) = 1
Base.lastindex(x::NDArray, axis = 1) = size(x, axis)

"For each axis an integer, a range or a vector of positions, all within bounds."
function checked(x::NDArray, indices)
    length(indices) == ndims(x) || throw(ArgumentError("$x takes $(ndims(x)) indices"))
    map(axes(x), indices) do axis, index
        checkindex(Bool, axis, index) || throw(BoundsError(x, indices))
        found = index isa Colon ? axis : index isa AbstractVector{Bool} ? findall(index) : index
        isempty(found) ? throw(ArgumentError("an NDArray cannot be empty")) : found
    end
end

"The parameters of `slice`, which takes whole those axes that a vector indexes."
function bounds(indices)
    start(index) = index isa Vector ? nothing : first(index) - 1
    stride(index) = index isa AbstractRange ? step(index) : 1
    function stop(index)
        past = index isa Vector ? -1 : last(index) - 1 + sign(stride(index))
        past < 0 ? nothing : past
    end
    (var"begin" = start.(indices), var"end" = stop.(indices), step = stride.(indices))
end

const Index = Union{Integer,Colon,AbstractVector{<:Integer}}

"Vectors other than ranges become plain ones."
plain(index) = index isa Union{Integer,AbstractRange} ? index : collect(Int64, index)
has_vector(indices) = any(index -> index isa Vector, indices)

"The shape of the result, which lacks the axes that an integer indexes."
selected_size(indices) = Tuple(length(index) for index in indices if !(index isa Integer))

function Base.getindex(x::NDArray, given::Index...)
    indices = plain.(checked(x, given))
    is_whole = map((index, axis) -> index isa Vector || index == axis, indices, axes(x))
    take_is_enough = all(is_whole) && has_vector(indices)
    part = take_is_enough ? dense(x) : nd.slice(dense(x); bounds(indices)...)
    for (axis, index) in enumerate(indices)
        index isa Vector && (part = nd.take(part, NDArray(index .- 1, context(x)); axis = axis - 1))
    end
    shape = selected_size(indices)
    isempty(shape) ? only(Array(part)) : shape == size(part) ? part : nd.reshape(part; shape)
end

"A part of an array that `.=` writes to."
struct Part
    array::NDArray
    indices::Tuple
end

function Part(x::NDArray, given::Index...)
    indices = plain.(checked(x, given))
    has_vector(indices) && throw(ArgumentError("assignment takes no vector as an index"))
    Part(x, indices)
end

"With `repeat`, values are repeated as `.=` repeats them."
function assign!(part::Part, values, repeat::Bool)
    x, shape = part.array, selected_size(part.indices)
    source = values isa NDArray ? astype(NDArray(values, context(x)), eltype(x)) : like(x, values)
    if repeat && size(source) != shape && !isempty(shape)
        source = nd.broadcast_to(padded(source, length(shape)); shape)
    end
    fits = filter(!=(1), size(source)) == filter(!=(1), shape)
    fits || throw(DimensionMismatch("cannot assign an array of size $(size(source)) to one of $shape"))
    shaped = nd.reshape(source; shape = length.(part.indices))
    nd._slice_assign(x, shaped; bounds(part.indices)..., out = x)
end

Base.setindex!(x::NDArray, values, indices::Index...) = assign!(Part(x, indices...), values, false)
Base.dotview(x::NDArray, indices::Index...) = Part(x, indices...)

Broadcast.materialize!(target::AbstractArray, x::NDArray) = target .= Array(x)

for Source in (Any, Broadcast.Broadcasted)
    @eval function Broadcast.materialize!(target::Union{NDArray,Part}, values::$Source)
        part = target isa Part ? target : Part(target, axes(target)...)
        assign!(part, Broadcast.materialize(values), true)
    end
end
