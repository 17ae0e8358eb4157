# make demo   train a small network in Python, then serve it from C
# make install   the libraries, headers and im2rec, with files for pkg-config and CMake (PREFIX, DESTDIR)
# make scala   the Scala bindings, as target/scala/mxrs.jar (JNA)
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
# make headers   generate include/, and from it the low level of the bindings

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

.PHONY: library install scala headers operators demo test test-rust test-c test-valgrind test-python
.PHONY: test-upstream properties fuzz soak depth bench sweep lint check-aarch64 clean
.PHONY: have-cc have-cxx have-rust have-valgrind
.DELETE_ON_ERROR:

library: have-rust
	$(CARGO) build --release

$(SHARED) $(STATIC): library ;

headers: have-rust
	MXRS_UPDATE_HEADERS=1 $(CARGO) test --release --test headers
	python3 -m bindings.generate

operators: $(SHARED) $(VENV)/test.installed
	MXRS_UPDATE_DOCS=1 MXNET_LIBRARY_PATH=$(SHARED) $(VENV)/bin/python -m pytest tests/test_registry.py

clean:
	rm -rf target $(VENV)

# Set-up

RUST_VERSION := $(shell sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
RUST := Rust $(RUST_VERSION) or later (https://rustup.rs)
# $(call python-up-to,MINOR) is the newest Python from 3.8 to that one which can make environments.
python-up-to = $(shell for python in $$(seq -f python3.%g $(1) -1 8) python3; do \
	$$python -c 'import ensurepip, sys; sys.exit(not (3, 8) <= sys.version_info[:2] <= (3, $(1)))' \
	2>/dev/null && echo $$python && break; done)
# The original, which the tests compare with, needs an old NumPy.
PYTHON ?= $(call python-up-to,11)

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

$(VENV)/test.installed: requirements/test.txt | $(VENV)/pyvenv.cfg
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@

# Apart from the rest, since a process that finds it takes it instead of NVRTC 12.
$(VENV)/nvrtc13.installed: requirements/nvrtc13.txt | $(VENV)/pyvenv.cfg
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --upgrade \
		--target $(VENV)/nvrtc13 -r $<
	@touch $@

# Installation. `sudo make install` may find no Cargo, and then takes what has been built.

PREFIX ?= /usr/local
TO = $(DESTDIR)$(PREFIX)

# $(call pkg-config-file,NAME,FLAGS)
pkg-config-file = sed 's/@NAME@/$(1)/; s/@LIBS@/$(2)/' packaging/mxnet.pc.in > "$(TO)/lib/pkgconfig/$(1).pc"
COMMA := ,

install: $(if $(shell command -v $(CARGO) || test -f $(SHARED) || echo missing),library)
	install -d "$(TO)/bin" "$(TO)/lib/pkgconfig" "$(TO)/lib/cmake/mxnet"
	install -s $(LIB_DIR)/im2rec "$(TO)/bin"
	install -s $(SHARED) "$(TO)/lib"
	install -m 644 $(STATIC) "$(TO)/lib"
	for header in include/*/*.h; do install -D -m 644 $$header "$(TO)/$$header" || exit; done
	install -m 644 packaging/*.cmake "$(TO)/lib/cmake/mxnet"
	$(call pkg-config-file,mxnet,-Wl$(COMMA)-rpath$(COMMA)$${libdir} -lmxnet)
	$(call pkg-config-file,mxnet-static,-l:libmxnet.a -ldl -lm -pthread)

JNA ?= /usr/share/java/jna.jar

scala: target/scala/mxrs.jar

target/scala/mxrs.jar: $(wildcard bindings/scala/src/*.scala)
	$(call need,scalac,Scala and JNA)
	@mkdir -p $(@D)
	scalac -nobootcp -deprecation -feature -Xfatal-warnings -classpath $(JNA) -d $@ $^

# Demo. It installs the Python package as a user would, in an environment of its own.

DEMO := target/demo/venv/bin/python
DEMO_PYTHON ?= $(if $(filter file,$(origin PYTHON)),$(call python-up-to,13),$(PYTHON))
DEMO_PIP := $(DEMO) -m pip install --quiet --disable-pip-version-check
# NVIDIA's libraries, for the CUDA that the driver has.
DEMO_EXTRA = $(shell nvidia-smi 2>/dev/null | sed -n 's/.*CUDA Version: \(1[23]\).*/[cuda\1]/p')

$(DEMO):
	$(call need,$(or $(DEMO_PYTHON),python3-with-venv),Python 3.8 to 3.13 with its venv module)
	$(DEMO_PYTHON) -m venv --copies target/demo/venv

demo: target/demo/classify $(DEMO)
	$(DEMO_PIP) ".$(DEMO_EXTRA)" scikit-learn
	$(DEMO_PIP) --no-deps mxnet==1.9.1
	$(DEMO) -m mxrs
	$(DEMO) examples/digits/train.py target/demo
	VIRTUAL_ENV=$(CURDIR)/target/demo/venv target/demo/classify target/demo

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
$(eval $(call c-test-rules,upstream,$(VENV)/test.installed))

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

# It needs `rustup target add aarch64-unknown-linux-gnu`.
check-aarch64: have-rust
	$(CARGO) clippy --release --target aarch64-unknown-linux-gnu -- -D warnings
