# Calling operators.

"Stands for a parameter that was not given, which has the library's default."
struct Omitted end
const omitted = Omitted()

format(value) = string(value)
format(::Nothing) = "None"
format(T::Type) = lowercase(string(nameof(T)))
format(values::Union{Tuple,AbstractVector}) = "($(join(map(format, values), ",")))"
format(number::AbstractFloat) = string(Float64(number))
format(number::Union{Rational,AbstractIrrational}) = format(float(number))

"The count, the names and the values of the parameters that were given, as C takes them."
function formatted(@nospecialize(parameters...))
    names, texts = String[], String[]
    for (name, value) in parameters
        value === omitted || (push!(names, string(name)); push!(texts, format(value)))
    end
    length(names), names, texts
end

"The new arrays that a call gives as a count and a list."
outputs(call) = NDArray[adopt(pointer) for pointer in in_mode(() -> listed(call, Cint, Cvoid))]

"""
    invoke(name, inputs...; out = nothing, parameters...)

All the outputs of the operator that has that name. They are written into `out`, if that is an
array or a vector of arrays.
"""
function invoke(name, inputs::NDArray...; out = nothing, parameters...)
    call_operator(string(name), inputs, out, parameters...)
end

# Compiling this again for each operator's types of parameters would take longer than it saves.
function call_operator(name, inputs, out, parameters...)
    @nospecialize
    run_operator(name, NDArray[inputs...], isnothing(out) ? nothing : as_vector(out), formatted(parameters...))
end

function run_operator(name, inputs, targets, given)
    operator, all = result(found -> C.NNGetOpHandle(name, found), Ptr{Cvoid}), handles(inputs)
    call(count, list) = C.MXImperativeInvoke(operator, length(inputs), all, count, list, given...)
    isnothing(targets) && return outputs(call)
    list = handles(targets)
    GC.@preserve list in_mode(() -> check(call(Ref{Cint}(length(targets)), Ref(pointer(list.pointers)))))
    targets
end

one_or_all(arrays) = length(arrays) == 1 ? arrays[1] : arrays

"The name in a signature such as `f(; a, b = omitted)`, its keywords, and their names and values."
function parts(signature::Expr)
    keywords = length(signature.args) > 1 ? signature.args[2].args : []
    names = [keyword isa Symbol ? keyword : keyword.args[1] for keyword in keywords]
    signature.args[1], keywords, [:($(QuoteNode(name)) => $name) for name in names]
end

# A parameter or an operator may have any name, so these functions refer to others by value.
function operator_function(name, signature)
    short, keywords, pairs = parts(signature)
    :(function $short(inputs::$NDArray...; $(keywords...), out = nothing, others...)
        $one_or_all($call_operator($name, inputs, out, $(pairs...), others...))
    end)
end

macro operator(signature, name)
    :(Base.@__doc__ $(esc(operator_function(name, signature))))
end

macro internal_operators(names)
    esc(Expr(:block, (operator_function(String(it), :($(Symbol(it))())) for it in split(names))...))
end

"""
Each operator as a function: `nd.sum(x; axis = 1)`. Several outputs come as a vector. With `out`,
results are written into that array, or into that vector of arrays.
"""
baremodule nd
import Base
using Base: =>
using ..MXRS: @internal_operators, @operator, omitted
Base.include(nd, "operator_functions.jl")
end
