# Takes the folder that tests/test_bindings.py fills from Python.

using MXRS, Test

folder = only(ARGS)

function message_of(work)
    try
        work()
    catch error
        error isa MXNetError ? error.message : rethrow()
    end
end

@testset "arrays" begin
    values = Float32[1 2 3; 4 5 6]
    x = NDArray(values)
    @test (size(x), eltype(x), context(x)) == ((2, 3), Float32, cpu())
    @test Array(x + 2x - x / 2) == 2.5values
    @test Array(x * nd.transpose(x)) == values * values'
    @test Array(nd.sum(x; axis = (1,), keepdims = true)) == sum(values; dims = 2)
    @test Array.(nd.split(x; num_outputs = 3, squeeze_axis = true)) == collect(eachcol(values))
    @test context(NDArray(x, cpu(1))) == cpu(1)
    for T in (Float32, Float64, Float16, UInt8, Int32, Int8, Int64, Bool)
        cube = T.(reshape(1:24, 2, 3, 4) .% 5 .== 0)
        @test Array(nd.cast(NDArray(Float32.(cube)); dtype = T))::Array{T} == Array(NDArray(cube)) == cube
        y = NDArray(cube)
        y[2, :, 1] .= true
        cube[2, :, 1] .= true
        @test Array(y[[2, 1], 2:3, :])::Array{T} == cube[[2, 1], 2:3, :]
    end
    halves = astype(NDArray([1.0, 1 + 2^-7, 1 + 2^-10]), MXRS.BFloat16)
    @test (eltype(halves), Array(halves)) == (MXRS.BFloat16, Float32[1, 1 + 2^-7, 1])
    large = NDArray([0, 0])
    large[2] = typemax(Int64) - 1
    @test large[end] === (large .+ (typemax(Int64) - 1))[1] === typemax(Int64) - 1
    MXRS.save("$folder/模.params", Dict("型" => x))
    @test Array(MXRS.load("$folder/模.params")["型"]) == values
end

@testset "operators" begin
    x = NDArray(Float32[1 2 3; 4 5 6])
    @test Array(nd.slice_axis(x; axis = 1, var"begin" = 2, var"end" = nothing)) == [3 6]'
    @test Array(nd.concat(x, x; dim = 0)) == [Array(x); Array(x)]
    @test nd.negative(x; out = x) === x && x[2, 3] == -6
    @test Array(MXRS.invoke(:moments, x; axes = 1)[1]) == [-2, -5]
    @test occursin("`num_filter`: ", string(@doc nd.Convolution))
    @test occursin("`batch_size`: ", string(@doc MXRS.CSVIter))
    @test_throws UndefKeywordError nd.FullyConnected(x, x)
    draw() = (MXRS.seed!(7); Array(nd.uniform(shape = 4)))
    @test draw() == draw() != Array(nd.uniform(shape = 4))
end

@testset "dot syntax is Julia's" begin
    a, b = Float32[1 2 3; 4 5 6; 7 8 9] / 10, Float32[0.2, 0.5, 0.7]
    x, y = NDArray(a), NDArray(b)
    for f in keys(MXRS.UNARY)
        @test Array(f.(x)) ≈ f.(a)
    end
    for f in keys(MXRS.BINARY)
        @test Array(f.(x, y)) ≈ f.(a, b) ≈ Array(f.(a, y))
        @test Array(f.(x, 0.5f0)) ≈ f.(a, 0.5f0)
        @test Array(f.(0.5f0, x)) ≈ f.(0.5f0, a)
    end
    counts = UInt8[1, 2, 200]
    for g in (n -> n ./ 3, n -> 0.5 .* n, n -> n .+ 100, n -> sqrt.(n), n -> n .* b, n -> n .> 1.5)
        @test Array(g(NDArray(counts))) ≈ g(counts)
    end
    same = x
    @. x -= 2 * 3 * y^2 + x + 1
    @test Array(same) ≈ @. -6b^2 - 1 + 0a
    @test (zeros(3, 3) .= x) == Array(x)
    @test_throws ArgumentError round.(x)
end

@testset "indexing is Julia's" begin
    a = reshape(Float32.(1:24), 2, 3, 4)
    x = NDArray(a)
    for indices in Any[(2, :, :), (:, 2:3, 4), (1, 3:-1:1, 1:2:4), (:, 1:1, 4:-2:2)]
        @test Array(x[indices...]) == a[indices...]
        x[indices...] = -a[indices...]
        a[indices...] = -a[indices...]
        @test Array(x) == a
    end
    @test Array(x[[2, 2, 1], end, [true, false, false, true]]) == a[[2, 2, 1], end, [1, 4]]
    x[:, :, 1] .= NDArray([7, 8])
    a[:, :, 1] .= [7, 8]
    x[:, :, :] .= x[end:-1:1, :, :]
    x[:, :, :][1, 1, 1] = 0
    @test Array(x) == a[end:-1:1, :, :] && x[2, 1, 1] === 7f0
    @test_throws BoundsError x[[1, 3], 1, 1]
    @test_throws BoundsError x[1, 0:1, 1]
    @test_throws ArgumentError x[1]
    @test_throws ArgumentError x[1, 2:1, 1]
    @test_throws ArgumentError x[[1], 1, 1] = [0]
    @test_throws DimensionMismatch x[1, :, :] = zeros(4, 3)
    @test_throws InexactError NDArray([1])[1] = 0.5
end

@testset "gradients" begin
    x = attach_grad!(NDArray(Float32[1, 2, 3]))
    backward!(record(() -> NDArray(x, cpu(1))[[3, 3, 1]] .^ 2))
    @test Array(grad(x)) == [2, 0, 12]
    backward!(record(() -> [x .* detach(x), pause(() -> 5x)[1:1] .* x[2:2]]))
    @test Array(grad(x)) == [1, 7, 3]
    backward!(record(() -> only(grad(x .^ 3, [x]; create_graph = true))))
    @test Array(grad(x)) == [6, 12, 18]

    total = attach_grad!(copy(x); add = true)
    y = record(() -> 2total)
    backward!(y; retain_graph = true)
    backward!(y)
    @test Array(grad(total)) == [4, 4, 4]

    drops() = 0 in Array(nd.Dropout(nd.ones(shape = 100)))
    @test record(drops) && !record(drops; train = false)
    @test_throws ErrorException record(() -> error("left early"))
    @test !drops() && !record(() -> fetch(@async drops()))
    @test_throws ArgumentError grad(y)

    total .-= grad(total)
    backward!(record(() -> -4total))
    total .-= grad(total) .- 4
    update!(SGD(lr = 0.5), [x, x])
    @test_throws ArgumentError update!(SGD(), [total, x])
    @test Array(x) == [-2, -4, -6] && Array(total) == [1, 2, 3]
end

@testset "Adam in half precision" begin
    weight, adam = attach_grad!(NDArray(Float16[0])), Adam()
    for slope in (1e-3, 0)
        backward!(record(() -> slope * weight))
        update!(adam, weight)
    end
    @test weight[1] ≈ -0.00167 atol = 1e-5
end

@testset "training a saved model" begin
    images = MXRS.load("$folder/gluon.params")["input"]
    optimizers = [
        "sgd" => SGD(lr = 0.01, wd = 0.1),
        "sgd-momentum" => SGD(lr = 0.01, momentum = 0.9, wd = 0.1),
        "adam" => Adam(lr = 0.01, beta1 = 0.8, beta2 = 0.9, epsilon = 1e-3, wd = 0.1),
    ]
    for (name, optimizer) in optimizers
        model = Model("$folder/gluon")
        foreach(attach_grad!, values(model.weights))
        for _ in 1:3
            backward!(record(() -> nd.mean(model(images) .^ 2)))
            update!(optimizer, values(model.weights))
        end
        MXRS.save("$folder/$name", model; epoch = 3)
    end

    with_loss = Model("$folder/module")
    bias = attach_grad!(with_loss.weights["dense_bias"])
    @test_throws ArgumentError record(() -> with_loss(images))
    chances = record(() -> with_loss(images, Float32[2, 2, 2, 1, 1]))
    backward!(chances)
    @test Array(grad(bias)) ≈ vec(sum(Array(chances); dims = 1)) - [0, 2, 3]
end

@testset "data iterators" begin
    files = (data_csv = "$folder/rows.csv", label_csv = "$folder/labels.csv")
    batches = MXRS.CSVIter(; files..., data_shape = 2, batch_size = 2, round_batch = false)
    @test Array(first(batches).data) == [0 0; 1 -1]
    @test [(it.label[1], it.pad) for it in batches] == [(0, 0), (20, 0), (40, 1)]
    sparse = MXRS.LibSVMIter(data_libsvm = "$folder/rows.libsvm", data_shape = 3, batch_size = 2)
    @test Array(first(sparse).data) == [2 0 0; 0 0 3]
    @test occursin("absent", message_of(() -> MXRS.CSVIter(data_csv = "absent", data_shape = 1, batch_size = 1)))
    @test_throws MethodError MXRS.CSVIter(; files..., data_shape = 2, batch_size = 2, shufle = true)
end

@testset "a model of $name" for name in ["gluon", "module"]
    model, saved = Model("$folder/$name"), MXRS.load("$folder/$name.params")
    @test model.inputs == ["data"]
    @test Array(model(saved["input"])) ≈ Array(saved["output"]) atol = 1e-5
    @test Array(model(Array(saved["input"])[1:1, :, :, :])) ≈ Array(saved["output"])[1:1, :] atol = 1e-5
    @test occursin("Convolution", message_of(() -> model(Float32[1])))
end

@testset "errors" begin
    x = NDArray(Float32[1, 2])
    @test occursin("unheard_of", message_of(() -> MXRS.invoke(:unheard_of, x)))
    @test occursin("axsi", message_of(() -> nd.sum(x; axsi = 0)))
    @test occursin("act_type", message_of(() -> nd.Activation(x; act_type = :wrong)))
    @test occursin("absent-symbol.json", message_of(() -> Model("absent")))
    @test occursin("out of bounds", message_of(() -> Array(nd.take(x, x; mode = :raise))))
    @test_throws ArgumentError NDArray(["text"])
end

@testset "arrays free themselves" begin
    foreach(_ -> nd._ones(shape = 1 << 23), 1:200)
    @test Sys.maxrss() < 3e9  # They add up to 6.7e9.
end
