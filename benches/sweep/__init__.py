"""Times every operator in mxrs, in MXNet and in PyTorch. `make sweep` runs it."""
