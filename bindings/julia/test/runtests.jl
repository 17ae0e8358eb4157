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
    @test context(NDArray(x, cpu(1))) == cpu(1) && :Convolution in propertynames(nd)
    for T in MXRS.DTYPES
        cube = T.(reshape(1:24, 2, 3, 4) .% 5 .== 0)
        @test Array(nd.cast(NDArray(Float32.(cube)); dtype = T))::Array{T} == Array(NDArray(cube)) == cube
    end
    MXRS.save("$folder/模.params", Dict("型" => x))
    @test Array(MXRS.load("$folder/模.params")["型"]) == values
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
    @test occursin("unheard_of", message_of(() -> nd.unheard_of(x)))
    @test occursin("act_type", message_of(() -> nd.Activation(x; act_type = :wrong)))
    @test occursin("absent-symbol.json", message_of(() -> Model("absent")))
    @test occursin("out of bounds", message_of(() -> Array(nd.take(x, x; mode = :raise))))
    @test_throws ArgumentError NDArray(["text"])
end

@testset "arrays free themselves" begin
    foreach(_ -> nd._ones(shape = 1 << 23), 1:200)
    @test Sys.maxrss() < 3e9  # They add up to 6.7e9.
end
