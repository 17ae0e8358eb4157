# Calling operators by name.

operator_names() = unsafe_string.(listed(C.MXListAllOpNames, UInt32, Cchar))

format(value) = string(value)
format(::Nothing) = "None"
format(T::Type) = lowercase(string(T))
format(values::Union{Tuple,AbstractVector}) = "($(join(map(format, values), ",")))"
format(number::AbstractFloat) = string(Float64(number))

"All of an operator's outputs."
function invoke(name, inputs::NDArray...; parameters...)
    operator = result(out -> C.NNGetOpHandle(string(name), out), Ptr{Cvoid})
    names, texts = String[string.(keys(parameters))...], String[map(format, Tuple(values(parameters)))...]
    adopt.(listed(Cint, Cvoid) do count, out
        C.MXImperativeInvoke(
            operator, length(inputs), handles(inputs), count, out, length(names), names, texts,
        )
    end)
end

struct Operators end

"Each operator as a function: `nd.sum(x; axis = 1)`. Several outputs come as a vector."
const nd = Operators()

Base.propertynames(::Operators) = Symbol.(operator_names())

function Base.getproperty(::Operators, name::Symbol)
    function (inputs...; parameters...)
        outputs = invoke(name, inputs...; parameters...)
        length(outputs) == 1 ? outputs[1] : outputs
    end
end

Base.:+(a::NDArray, b::NDArray) = nd.broadcast_add(a, b)
Base.:-(a::NDArray, b::NDArray) = nd.broadcast_sub(a, b)
Base.:*(a::NDArray, b::NDArray) = nd.dot(a, b)
Base.:*(a::NDArray, scalar::Real) = nd._mul_scalar(a; scalar)
Base.:*(scalar::Real, a::NDArray) = a * scalar
Base.:/(a::NDArray, scalar::Real) = nd._div_scalar(a; scalar)
