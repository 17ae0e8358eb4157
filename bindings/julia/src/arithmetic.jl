# Julia's arithmetic and dot syntax on arrays.

Base.:+(a::NDArray, b::NDArray) = nd.broadcast_add(a, b)
Base.:-(a::NDArray, b::NDArray) = nd.broadcast_sub(a, b)
Base.:-(a::NDArray) = nd.negative(a)
Base.:*(a::NDArray, b::NDArray) = nd.dot(a, b)
Base.:*(a::NDArray, scalar::Real) = nd._mul_scalar(a; scalar)
Base.:*(scalar::Real, a::NDArray) = a * scalar
Base.:/(a::NDArray, scalar::Real) = nd._div_scalar(a; scalar)

const UNARY = IdDict(
    (-) => :negative, abs => :abs, abs2 => :square, sign => :sign, inv => :reciprocal,
    sqrt => :sqrt, cbrt => :cbrt, exp => :exp, expm1 => :expm1, log => :log, log1p => :log1p,
    log2 => :log2, log10 => :log10, sin => :sin, cos => :cos, tan => :tan, asin => :arcsin,
    acos => :arccos, atan => :arctan, sinh => :sinh, cosh => :cosh, tanh => :tanh,
    floor => :floor, ceil => :ceil, trunc => :trunc, identity => :identity,
)

"The operators for two arrays, for an array and a number, and for a number and an array."
const BINARY = IdDict(
    (+) => (:broadcast_add, :_plus_scalar, :_plus_scalar),
    (-) => (:broadcast_sub, :_minus_scalar, :_rminus_scalar),
    (*) => (:broadcast_mul, :_mul_scalar, :_mul_scalar),
    (/) => (:broadcast_div, :_div_scalar, :_rdiv_scalar),
    (^) => (:broadcast_power, :_power_scalar, :_rpower_scalar),
    max => (:broadcast_maximum, :_maximum_scalar, :_maximum_scalar),
    min => (:broadcast_minimum, :_minimum_scalar, :_minimum_scalar),
    (==) => (:broadcast_equal, :_equal_scalar, :_equal_scalar),
    (!=) => (:broadcast_not_equal, :_not_equal_scalar, :_not_equal_scalar),
    (<) => (:broadcast_lesser, :_lesser_scalar, :_greater_scalar),
    (>) => (:broadcast_greater, :_greater_scalar, :_lesser_scalar),
    (<=) => (:broadcast_lesser_equal, :_lesser_equal_scalar, :_greater_equal_scalar),
    (>=) => (:broadcast_greater_equal, :_greater_equal_scalar, :_lesser_equal_scalar),
)

function operator_for(table, f)
    get(() -> throw(ArgumentError("$f has no dot form for NDArrays: call an operator in nd")), table, f)
end

"Julia matches the first axes of arrays of different ranks, where the library matches the last."
function padded(x::NDArray, rank)
    ndims(x) >= rank ? x : nd.reshape(x; shape = ntuple(axis -> size(x, axis), rank))
end

pointwise(f, x::NDArray) = only(invoke(operator_for(UNARY, f), x))

function pointwise(f, x::NDArray, other::Union{Real,AbstractArray})
    fits_scalar(x, other) ? with_scalar(f, 2, x, other) : pointwise(f, x, like(x, other))
end

function pointwise(f, other::Union{Real,AbstractArray}, x::NDArray)
    fits_scalar(x, other) ? with_scalar(f, 3, x, other) : pointwise(f, like(x, other), x)
end

function pointwise(f, a::NDArray, b::NDArray)
    only(invoke(operator_for(BINARY, f)[1], padded(a, ndims(b)), padded(b, ndims(a))))
end

function pointwise(f::Union{map(typeof, (+, *, max, min))...}, a, b, c, rest...)
    broadcast(f, broadcast(f, a, b), c, rest...)
end

pointwise(f, arguments...) = operator_for(IdDict(), f)

"An operator's scalar is a Float64, which would round a large integer."
fits_scalar(x, other) = other isa Real && !(eltype(x) <: Integer)
with_scalar(f, form, x, scalar) = only(invoke(operator_for(BINARY, f)[form], x; scalar = Float64(scalar)))

"Integers are promoted as Julia promotes them, where the library would truncate the result."
function promoted(f, arguments)
    any(x -> x isa NDArray && eltype(x) <: Integer, arguments) || return arguments
    haskey(UNARY, f) || operator_for(BINARY, f)
    types = map(eltype, arguments)
    T = promote_type(types..., Base.promote_op(f, types...))
    map(x -> x isa NDArray ? astype(x, T) : x, arguments)
end

"Each dotted call runs its operator at once."
struct NDStyle <: Broadcast.BroadcastStyle end

Broadcast.broadcastable(x::NDArray) = x
Broadcast.BroadcastStyle(::Type{NDArray}) = NDStyle()
Broadcast.BroadcastStyle(::NDStyle, ::Broadcast.AbstractArrayStyle) = NDStyle()
Broadcast.broadcasted(::typeof(Base.literal_pow), ::typeof(^), x::NDArray, ::Val{p}) where {p} = x .^ p

function Broadcast.broadcasted(::NDStyle, f, arguments...)
    pointwise(f, promoted(f, map(Broadcast.materialize, arguments))...)
end
