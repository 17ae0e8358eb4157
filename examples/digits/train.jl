# Trains the network of train.py from scratch, on the images that train.py saved.

using MXRS, Random

const EPOCHS, BATCH_SIZE, LEARNING_RATE = 12, 32, 3e-3
const device = gpu_count() > 0 ? gpu() : cpu()
const weights = NDArray[]

trained(array) = last(push!(weights, attach_grad!(array)))
filled(value, shape) = nd.full(; shape, value, ctx = device)
random(shape...) = nd.normal(; shape, scale = prod(shape[2:end])^-0.5, ctx = device)

function convolution(inputs, outputs)
    filters = trained(random(outputs, inputs, 3, 3))
    gamma, beta = trained(filled(1, outputs)), trained(filled(0, outputs))
    mean, variance = filled(0, outputs), filled(1, outputs)
    function (x)
        y = nd.Convolution(x, filters; kernel = (3, 3), pad = (1, 1), num_filter = outputs, no_bias = true)
        nd.relu(nd.BatchNorm(y, gamma, beta, mean, variance; fix_gamma = false))
    end
end

function dense(inputs, outputs)
    weight, bias = trained(random(outputs, inputs)), trained(filled(0, outputs))
    x -> nd.FullyConnected(x, weight, bias; num_hidden = outputs)
end

pool(x) = nd.Pooling(x; kernel = (2, 2), stride = (2, 2))

const layers = [
    convolution(1, 16), convolution(16, 16), pool, convolution(16, 32), convolution(32, 32), pool,
    x -> nd.Dropout(x; p = 0.25), dense(32 * 2 * 2, 10),
]
network(x) = foldl(|>, layers; init = x)

function load(name)
    saved = MXRS.load("$(only(ARGS))/$name.params")
    NDArray(saved["images"], device), NDArray(saved["labels"], device)
end

(images, labels), (held_out_images, held_out_labels) = load("training"), load("held-out")
adam, shuffler = Adam(), MersenneTwister(0)

for epoch in 0:EPOCHS-1
    adam.lr = LEARNING_RATE * (1 - epoch / EPOCHS)
    for rows in Iterators.partition(randperm(shuffler, length(labels)), BATCH_SIZE)
        loss = record() do
            -nd.mean(nd.pick(nd.log_softmax(network(images[rows, :, :, :])), labels[rows]))
        end
        backward!(loss)
        update!(adam, weights)
    end
end

answers = Array(nd.argmax(network(held_out_images); axis = 1))
println("Julia: $(count(answers .== Array(held_out_labels))) of $(length(answers)) held-out digits are right")
