# make demo   train a small network in Python, then serve it from C
# make test   the Rust, C and Python tests (also test-rust, test-c, test-valgrind, test-python)
# make test-upstream   all of MXNet's own tests, from its source in MXNET_SOURCE
# make properties   a million generated operator calls (CALLS)
# make fuzz   fuzz each parser for ten minutes (FUZZ_SECONDS)
# make soak   serve from eight threads for twenty minutes (SOAK_SECONDS, DEVICE)
# make depth   time graphs that are 100,000 nodes deep
# make bench   race networks against MXNet, PyTorch and ONNX Runtime (DEVICE=gpu on a GPU)
# make sweep   time every operator against MXNet
# make lint   formatting, Clippy, Ruff and mypy
# make operators   generate docs/operators.md from the registry
# make headers   copy the headers that build.rs generates into include/

CARGO ?= cargo
DEVICE ?= cpu
LIB_DIR ?= $(CURDIR)/target/release
INCLUDE_DIR ?= include
PYTEST_FLAGS ?= -n auto --maxprocesses 8 --timeout 300 --timeout-method thread
export MXNET_SOURCE ?= $(CURDIR)/../mxnet

VENV := $(CURDIR)/.venv
SHARED := $(LIB_DIR)/libmxnet.so
STATIC := $(LIB_DIR)/libmxnet.a
UPSTREAM_INCLUDE = $(wildcard $(VENV)/lib/python3*/site-packages/mxnet/include)

WARNINGS := -Wall -Wextra -Werror
COMPILE_C := $(CC) -std=c99 -g -O1 $(WARNINGS) -pthread
COMPILE_CXX := $(CXX) -std=c++11 -g -O1 $(WARNINGS)
LINK_SHARED := -L$(LIB_DIR) -Wl,-rpath,$(LIB_DIR) -lmxnet -lm
VALGRIND := valgrind --quiet --error-exitcode=1 --leak-check=full --fair-sched=yes \
	--show-leak-kinds=definite --errors-for-leak-kinds=definite

# $(call need,COMMAND,WHAT) stops with the thing to install when COMMAND is missing.
need = @command -v $(firstword $(1)) >/dev/null || { echo "Install $(2), then run make again." >&2; exit 1; }

.PHONY: library headers operators demo test test-rust test-c test-valgrind test-python
.PHONY: test-upstream properties fuzz soak depth bench sweep lint clean
.PHONY: have-cc have-cxx have-rust have-valgrind
.DELETE_ON_ERROR:

library: have-rust
	$(CARGO) build --release

$(SHARED) $(STATIC): library ;

headers: have-rust
	MXRS_UPDATE_HEADERS=1 $(CARGO) test --release --test headers

operators: $(SHARED) $(VENV)/test.installed
	MXRS_UPDATE_DOCS=1 MXNET_LIBRARY_PATH=$(SHARED) $(VENV)/bin/python -m pytest tests/test_registry.py

clean:
	rm -rf target $(VENV)

# Set-up

RUST_VERSION := $(shell sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
RUST := Rust $(RUST_VERSION) or later (https://rustup.rs)
PYTHON ?= $(shell for python in python3.11 python3.10 python3.9 python3.8 python3; do \
	$$python -c 'import ensurepip, sys; sys.exit(not (3, 8) <= sys.version_info < (3, 12))' \
	2>/dev/null && echo $$python && break; done)

have-cc:
	$(call need,$(CC),a C compiler (gcc or clang))

have-cxx:
	$(call need,$(CXX),a C++ compiler (g++ or clang++))

have-valgrind:
	$(call need,valgrind,valgrind)

have-rust: have-cc
	$(call need,$(CARGO),$(RUST))
	@printf '%s\n' $(RUST_VERSION) "$$(rustc --version | cut -d' ' -f2)" | sort --check=quiet -V \
		|| { echo "Install $(RUST), then run make again." >&2; exit 1; }

$(VENV)/pyvenv.cfg:
	$(call need,$(or $(PYTHON),python3.11-with-venv),Python 3.8 to 3.11 with its venv module)
	$(PYTHON) -m venv $(VENV)

$(VENV)/demo.installed $(VENV)/test.installed: $(VENV)/%.installed: \
		requirements/%.txt requirements/demo.txt | $(VENV)/pyvenv.cfg
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@

# Apart from the rest, since a process that finds it takes it instead of NVRTC 12.
$(VENV)/nvrtc13.installed: requirements/nvrtc13.txt | $(VENV)/pyvenv.cfg
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --upgrade \
		--target $(VENV)/nvrtc13 -r $<
	@touch $@

# Demo

demo: $(VENV)/demo.installed target/demo/classify
	MXNET_LIBRARY_PATH=$(SHARED) $(VENV)/bin/python examples/digits/train.py target/demo
	target/demo/classify target/demo

target/demo/classify: examples/digits/classify.c $(SHARED)
	@mkdir -p $(@D)
	$(COMPILE_C) -I$(INCLUDE_DIR) $< -o $@ $(LINK_SHARED)

# Tests. Each C test is built against our headers and against the original's; two are also
# linked statically.

C_NAMES := $(basename $(notdir $(wildcard ctests/*.c ctests/*.cc)))
C_SUPPORT := $(wildcard ctests/*.h) $(SHARED)
C_TESTS := $(C_NAMES:%=target/ctests/ours/%)
C_VARIANTS := $(C_NAMES:%=target/ctests/upstream/%) target/ctests/static/predict target/ctests/static/gpu

# $(call run-each,PROGRAMS,WRAPPER) runs all of them, each in its own folder, and fails if any did.
run-each = @status=0; for test in $(1); do \
	if (cd $$(dirname $$test) && $(2) ./$$(basename $$test)); \
	then echo "ok      $(firstword $(2)) $$test"; \
	else echo "FAILED  $(firstword $(2)) $$test"; status=1; fi; done; exit $$status

target/ctests/ours/%: HEADERS = -I$(INCLUDE_DIR)
target/ctests/upstream/%: HEADERS = -isystem $(UPSTREAM_INCLUDE)

define c-test-rules
target/ctests/$(1)/%: ctests/%.c $(C_SUPPORT) | $(2)
	@mkdir -p $$(@D)
	@$(COMPILE_C) $$(HEADERS) $$< -o $$@ $(LINK_SHARED)

target/ctests/$(1)/%: ctests/%.cc $(C_SUPPORT) | $(2) have-cxx
	@mkdir -p $$(@D)
	@$(COMPILE_CXX) $$(HEADERS) $$< -o $$@ $(LINK_SHARED)
endef
$(eval $(call c-test-rules,ours))
$(eval $(call c-test-rules,upstream,$(VENV)/demo.installed))

target/ctests/static/%: ctests/%.c $(C_SUPPORT) $(STATIC)
	@mkdir -p $(@D)
	@$(COMPILE_C) -I$(INCLUDE_DIR) $< -o $@ $(STATIC) -ldl -lm

test: have-rust have-cxx have-valgrind test-rust test-c test-valgrind test-python

# The unit tests share the library's dependencies, but optimising them too would take minutes.
UNIT_TESTS := $(CARGO) test --release --lib --config profile.release.package.mxrs.opt-level=0

test-rust: have-rust $(VENV)/test.installed $(VENV)/nvrtc13.installed
	$(CARGO) test --release --test headers
	VIRTUAL_ENV=$(VENV) $(UNIT_TESTS)
	PYTHONPATH=$(VENV)/nvrtc13 MXRS_EXPECT_NVRTC=13 $(UNIT_TESTS) backend::cuda

test-c: $(C_TESTS) $(C_VARIANTS)
	$(call run-each,$^)

test-valgrind: have-valgrind $(C_TESTS)
	$(call run-each,$(C_TESTS),$(VALGRIND))

test-python: $(SHARED) $(VENV)/test.installed
	MXNET_LIBRARY_PATH=$(SHARED) $(VENV)/bin/python -m pytest -m "not alone" $(PYTEST_FLAGS)
	MXNET_LIBRARY_PATH=$(SHARED) $(VENV)/bin/python -m pytest -m alone tests/test_gpu_*.py

test-upstream: $(SHARED) $(VENV)/test.installed
	$(VENV)/bin/python ../shared/upstream-suite/run.py --tests $(MXNET_SOURCE)/tests \
		--lib $(SHARED) --timeout 1500 $(UPSTREAM_FLAGS)

# The long runs of docs/reliability.md

CALLS ?= 1000000
FUZZ_SECONDS ?= 600
SOAK_SECONDS ?= 1200
FUZZERS := $(basename $(notdir $(wildcard fuzz/fuzz_targets/*.rs)))
SEEDING := files records sparse text_iterators
IN_TESTS = MXNET_LIBRARY_PATH=$(SHARED) PYTHONPATH=$(CURDIR)/tests $(VENV)/bin/python

properties: $(SHARED) $(VENV)/test.installed
	MXRS_CALLS=$(CALLS) $(IN_TESTS) -m pytest -n auto tests/test_properties.py tests/test_plans.py

fuzz/corpus: | $(SHARED) $(VENV)/test.installed
	$(IN_TESTS) -m pytest --basetemp target/seeds $(SEEDING:%=tests/test_%.py)
	$(IN_TESTS) -m support.seeds target/seeds $@

fuzz: $(FUZZERS:%=fuzz-%)

# The parsers are safe Rust, so a sanitizer would only slow them, and need a nightly compiler.
fuzz-%: | fuzz/corpus
	$(call need,cargo-fuzz,cargo-fuzz (cargo install cargo-fuzz))
	$(CARGO) fuzz run --sanitizer none $* -- -max_total_time=$(FUZZ_SECONDS) -rss_limit_mb=2048 -timeout=10

soak: target/ctests/ours/serving
	cd $(<D) && ./serving $(SOAK_SECONDS) $(DEVICE)

# Benchmarks. The peers have an environment of their own, since they need a newer NumPy.

PEERS ?= $(VENV)/peers/bin/python

$(VENV)/peers/bin/python: requirements/peers.txt | $(VENV)/pyvenv.cfg
	$(PYTHON) -m venv --copies $(VENV)/peers
	$@ -m pip install --quiet --disable-pip-version-check -r $<

target/bench/overhead: benches/overhead.c $(SHARED)
	@mkdir -p $(@D)
	$(COMPILE_C) -I$(INCLUDE_DIR) $< -o $@ $(LINK_SHARED)

target/bench/limits: benches/limits.c
	@mkdir -p $(@D)
	$(CC) -O3 -march=native -fopenmp $(WARNINGS) $< -o $@

bench: target/bench/limits target/bench/overhead $(VENV)/test.installed $(PEERS)
	target/bench/limits
	$(VENV)/bin/python -m benches.race $(DEVICE) $(JOBS) --library $(SHARED) --peers $(PEERS)
	$(VENV)/bin/python -m benches.latency $(DEVICE) --library $(SHARED)
	target/bench/overhead $(DEVICE)

sweep: $(SHARED) $(VENV)/test.installed
	$(IN_TESTS) -m benches.sweep

depth: $(SHARED) $(VENV)/test.installed
	$(IN_TESTS) -m benches.depth

lint: have-rust $(VENV)/test.installed
	$(CARGO) fmt --all --check
	$(CARGO) clippy --release --workspace --all-targets -- -D warnings
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
