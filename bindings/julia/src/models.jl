# Saved networks.

"""
    Model(prefix; epoch = 0, context = cpu())

What `export` or `save_checkpoint` wrote in Python. Any number of threads may call it, with any
shapes. A call gives the first output, and `predict` all of them.
"""
struct Model
    symbol::Handle
    graph::Handle
    context::Context
    names::Vector{String}
    "The names of the arrays that it takes, in order."
    inputs::Vector{String}
    labels::Vector{String}
    parameters::Dict{String,NDArray}
end

function Model(prefix; epoch = 0, context = cpu())
    symbol = create(out -> C.MXSymbolCreateFromFile("$prefix-symbol.json", out), C.MXSymbolFree)
    saved = load("$prefix-$(lpad(epoch, 4, '0')).params")
    parameters = Dict(replace(key, r"^(arg|aux):" => "") => NDArray(x, context) for (key, x) in saved)
    names = input_names(symbol, 0)
    fixed = format(findall(in(keys(parameters)), names) .- 1)
    graph = create(C.MXFreeCachedOp) do out
        C.MXCreateCachedOpEx(symbol, 1, ["param_indices"], [fixed], out)
    end
    free = setdiff(names, keys(parameters))
    labels = filter(endswith("label"), free)
    Model(symbol, graph, context, names, setdiff(free, labels), labels, parameters)
end

(model::Model)(arrays...) = predict(model, arrays...)[1]

"Takes NDArrays or Julia's own arrays."
function predict(model::Model, arrays...)
    takes = "the model takes $(join(model.inputs, ", "))"
    length(arrays) == length(model.inputs) || throw(ArgumentError(takes))
    fed = [NDArray(array, model.context) for array in arrays]
    by_name = merge(model.parameters, Dict(zip(model.inputs, fed)), blank_labels(model, fed))
    all = handles(by_name[name] for name in model.names)
    call(count, out) = C.MXInvokeCachedOp(model.graph, length(model.names), all, count, out)
    adopt.(listed(call, Cint, Cvoid))
end

"0 lists all the inputs, and 1 leaves out the auxiliary states."
function input_names(symbol, which)
    list(count, out) = C.NNSymbolListInputNames(symbol, which, count, out)
    unsafe_string.(listed(list, Cuint, Cchar))
end

"A network that was saved with its loss has inputs for labels, which prediction ignores."
function blank_labels(model, fed)
    isempty(model.labels) && return Dict{String,NDArray}()
    arguments = input_names(model.symbol, 1)
    list() = (Ref{Csize_t}(), Ref{Ptr{Cint}}(), Ref{Ptr{Ptr{Int64}}}())
    count, ranks, dims = list()
    offsets, sizes = cumsum([0; ndims.(fed)]), Int64[n for x in fed for n in size(x)]
    check(C.MXSymbolInferShapePartialEx64(
        model.symbol, length(fed), model.inputs, offsets, sizes,
        count, ranks, dims, list()..., list()..., Ref{Cint}(),
    ))
    shapes = Dict(zip(arguments, elements.(elements(dims[], count[]), elements(ranks[], count[]))))
    blank(name) = nd._zeros(shape = shapes[name], dtype = eltype(fed[1]), ctx = model.context)
    Dict(name => blank(name) for name in model.labels)
end
