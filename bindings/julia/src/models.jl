# Saved networks.

"""
    Model(prefix; epoch = 0, context = cpu())

What `export` or `save_checkpoint` wrote in Python. Any number of threads may call it, with any
shapes. A call gives the first output, and `predict` all of them. To train it, give gradients to
`values(model.weights)` and call it inside `record`.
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
    "The parameters that are not auxiliary states, and so can be trained."
    weights::Dict{String,NDArray}
end

function Model(prefix; epoch = 0, context = cpu())
    symbol = create(out -> C.MXSymbolCreateFromFile("$prefix-symbol.json", out), C.MXSymbolFree)
    saved = load(parameters_path(prefix, epoch))
    parameters = Dict(replace(key, r"^(arg|aux):" => "") => NDArray(x, context) for (key, x) in saved)
    names = input_names(symbol, 0)
    fixed = format(findall(in(keys(parameters)), names) .- 1)
    graph = create(C.MXFreeCachedOp) do out
        C.MXCreateCachedOpEx(symbol, 1, ["param_indices"], [fixed], out)
    end
    free = setdiff(names, keys(parameters))
    labels = filter(endswith("label"), free)
    arguments = Set(input_names(symbol, 1))
    weights = filter(in(arguments) ∘ first, parameters)
    Model(symbol, graph, context, names, setdiff(free, labels), labels, parameters, weights)
end

parameters_path(prefix, epoch) = "$prefix-$(lpad(epoch, 4, '0')).params"

"Writes the two files that `Model` and Python read."
function save(prefix, model::Model; epoch = 0)
    check(C.MXSymbolSaveToFile(model.symbol, "$prefix-symbol.json"))
    key(name) = (haskey(model.weights, name) ? "arg:" : "aux:") * name
    save(parameters_path(prefix, epoch), Dict(key(name) => x for (name, x) in model.parameters))
end

(model::Model)(arrays...) = predict(model, arrays...)[1]

"Takes NDArrays or Julia's own arrays. A model's labels may follow, and in `record` they must."
function predict(model::Model, arrays...)
    has_labels = is_recording() || length(arrays) > length(model.inputs)
    taken = has_labels ? [model.inputs; model.labels] : model.inputs
    length(arrays) == length(taken) || throw(ArgumentError("the model takes $(join(taken, ", "))"))
    fed = [NDArray(array, model.context) for array in arrays]
    by_name = merge(model.parameters, Dict(zip(taken, fed)))
    has_labels || merge!(by_name, blank_labels(model, fed))
    all = handles(by_name[name] for name in model.names)
    outputs((count, out) -> C.MXInvokeCachedOp(model.graph, length(model.names), all, count, out))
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
