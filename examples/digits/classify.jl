# Classifies the held-out digits with the model that train.py exported, and compares with Python.

using MXRS

folder = only(ARGS)
model = Model("$folder/digits"; context = gpu_count() > 0 ? gpu() : cpu())
held_out = MXRS.load("$folder/held-out.params")

answers = Array(nd.argmax(model(held_out["images"]); axis = 1))
same = count(answers .== Array(held_out["answers"]))
println("Julia: $same of $(length(answers)) answers equal Python's")
