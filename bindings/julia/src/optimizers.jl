# Optimisers. Each keeps its state for every weight that it has updated.

abstract type Optimizer end

"""
    SGD(; lr = 0.01, momentum = 0, wd = 0)

Stochastic gradient descent. `lr` is the learning rate, and `wd` the weight decay.
"""
Base.@kwdef mutable struct SGD <: Optimizer
    lr::Float64 = 0.01
    momentum::Float64 = 0
    wd::Float64 = 0
    states::IdDict{NDArray,NDArray} = IdDict()
end

"""
    Adam(; lr = 0.001, beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8, wd = 0)
"""
Base.@kwdef mutable struct Adam <: Optimizer
    lr::Float64 = 0.001
    beta1::Float64 = 0.9
    beta2::Float64 = 0.999
    epsilon::Float64 = 1e-8
    wd::Float64 = 0
    states::IdDict{NDArray,Tuple{NDArray,NDArray,Int}} = IdDict()
end

"""
    update!(optimizer, weights)

Moves each weight by its gradient. Unless `backward!` has reached all of them since their last
update, it is an error, and none is moved.
"""
function update!(optimizer::Optimizer, weights)
    all = unique(as_vector(weights))
    gradients = grad.(all)
    for weight in all
        is_fresh = result(out -> C.MXNDArrayGetGradState(weight.handle, out), Cint) != 0
        is_fresh || throw(ArgumentError("backward! has not reached $weight since its last update"))
    end
    pause() do
        for (weight, gradient) in zip(all, gradients)
            # In half precision, Adam's average of squares would vanish, and its steps explode.
            T = eltype(weight) in (Float16, BFloat16) ? Float32 : eltype(weight)
            wide = astype(weight, T)
            step!(optimizer, weight, wide, astype(gradient, T))
            wide === weight || nd._copyto(wide; out = weight)
            check(C.MXNDArraySetGradState(weight.handle, 0))
        end
    end
end

"Updates `weight` in place, with the state that is kept under `key`."
function step!(it::SGD, key, weight, gradient)
    it.momentum == 0 && return nd.sgd_update(weight, gradient; it.lr, it.wd, out = weight)
    velocity = get!(() -> nd.zeros_like(weight), it.states, key)
    nd.sgd_mom_update(weight, gradient, velocity; it.lr, it.momentum, it.wd, out = weight)
end

function step!(it::Adam, key, weight, gradient)
    mean, variance, steps = get(() -> (nd.zeros_like(weight), nd.zeros_like(weight), 0), it.states, key)
    it.states[key] = (mean, variance, steps += 1)
    # The operator leaves it to its caller to correct the bias of the two averages.
    lr = it.lr * sqrt(1 - it.beta2^steps) / (1 - it.beta1^steps)
    nd.adam_update(weight, gradient, mean, variance; lr, it.beta1, it.beta2, it.epsilon, it.wd, out = weight)
end
