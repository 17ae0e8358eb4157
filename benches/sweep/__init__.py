"""Times every operator at a realistic size, in mxrs and in MXNet. `make sweep` runs it."""
