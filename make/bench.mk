# Benchmarks. The peers have an environment of their own, since they need a newer NumPy.

.PHONY: bench sweep depth

PEERS ?= $(VENV)/peers/bin/python

$(VENV)/peers/bin/python: requirements/peers.txt | $(VENV)/pyvenv.cfg
	$(PYTHON) -m venv --copies $(VENV)/peers
	$@ -m pip install --quiet --disable-pip-version-check -r $<
	@# One of its dependencies would send telemetry.
	$@ -m pip install --quiet --disable-pip-version-check --no-deps openvino==2026.5.1

target/bench/overhead: benches/overhead.c $(SHARED)
	@mkdir -p $(@D)
	$(COMPILE_C) -I$(INCLUDE_DIR) $< -o $@ $(LINK_SHARED)

target/bench/limits: benches/limits.c
	@mkdir -p $(@D)
	$(CC) -O3 -march=native -fopenmp $(WARNINGS) $< -o $@

bench: target/bench/limits target/bench/overhead $(VENV)/test.installed $(PEERS)
	target/bench/limits
	$(ADAPTED) $(VENV)/bin/python -m benches.race $(DEVICE) $(JOBS) --library $(SHARED) --peers $(PEERS)
	$(ADAPTED) $(VENV)/bin/python -m benches.latency $(DEVICE) --library $(SHARED)
	target/bench/overhead $(DEVICE)
	$(if $(filter cpu,$(DEVICE)),$(ADAPTED) $(VENV)/bin/python -m benches.loops --library $(SHARED))

sweep: $(SHARED) $(VENV)/test.installed $(PEERS)
	$(IN_TESTS) -m benches.sweep $(OPERATORS) --device $(DEVICE) --peers $(PEERS)

depth: $(SHARED) $(VENV)/test.installed
	$(IN_TESTS) -m benches.depth
