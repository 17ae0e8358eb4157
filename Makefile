# make demo   train a small network in Python, then serve it from C
# make install   the libraries, headers and im2rec, with files for pkg-config and CMake (PREFIX, DESTDIR)
# make dist   a wheel and an archive of the C library for each platform, in target/packages
# make scala   the Scala bindings, as target/scala/mxrs.jar (JNA)
# make test   the Rust, C and Python tests (also test-rust, test-c, test-python)
# make test-long   the tests that are too slow for that (also test-valgrind)
# make test-upstream   all of MXNet's own tests, from its source in MXNET_SOURCE
# make test-emulated   the packages for Windows and Arm, under Wine and qemu
# make properties   a million generated operator calls (CALLS)
# make programs   a hundred thousand generated programs, for autograd and for deferring (PROGRAMS)
# make fuzz   fuzz each parser for ten minutes (FUZZ_SECONDS)
# make soak   serve from eight threads for twenty minutes (SOAK_SECONDS, DEVICE)
# make depth   time graphs that are 100,000 nodes deep
# make bench   race networks against MXNet, PyTorch, ONNX Runtime and OpenVINO (DEVICE=gpu on a GPU)
# make sweep   time every operator against MXNet and PyTorch (OPERATORS, DEVICE)
# make lint   formatting, Clippy, Ruff and mypy
# make check-platforms   Clippy for Windows, Arm Linux and macOS
# make operators   generate docs/operators.md, and Scala's and Julia's operators, from the registry
# make headers   generate include/, and from it the low level of the bindings

CARGO ?= cargo
DEVICE ?= cpu
LIB_DIR ?= $(CURDIR)/target/release
INCLUDE_DIR ?= include
export MXNET_SOURCE ?= $(CURDIR)/../mxnet

VENV := $(CURDIR)/.venv
SHARED := $(LIB_DIR)/libmxnet.so
STATIC := $(LIB_DIR)/libmxnet.a

WARNINGS := -Wall -Wextra -Werror
COMPILE_C := $(CC) -std=c99 -g -O1 $(WARNINGS) -pthread
COMPILE_CXX := $(CXX) -std=c++11 -g -O1 $(WARNINGS)
LINK_SHARED := -L$(LIB_DIR) -Wl,-rpath,$(LIB_DIR) -lmxnet -lm
# The folder `site` turns the checkout's Python package on.
ADAPTED := PYTHONPATH=$(CURDIR)/tests:$(CURDIR)/tests/support/site
IN_TESTS = MXNET_LIBRARY_PATH=$(SHARED) $(ADAPTED) $(VENV)/bin/python

# $(call need,COMMAND,WHAT) stops with the thing to install when COMMAND is missing.
need = @command -v $(firstword $(1)) >/dev/null || { echo "Install $(2), then run make again." >&2; exit 1; }

.PHONY: library headers operators lint clean
.DELETE_ON_ERROR:

# Python's fast path is built apart, so that it changes no feature of the library's dependencies.
library: have-rust
	$(CARGO) build --release
	$(CARGO) build --release --package mxrs-python

$(SHARED) $(STATIC): library ;

headers: have-rust
	MXRS_UPDATE_HEADERS=1 $(CARGO) test --release --test headers
	python3 -m bindings.generate

operators: $(SHARED) $(VENV)/test.installed
	MXRS_UPDATE_DOCS=1 MXNET_LIBRARY_PATH=$(SHARED) $(VENV)/bin/python -m pytest tests/test_registry.py
	$(IN_TESTS) -m bindings.generate_operators

clean:
	rm -rf target $(VENV)

# In a folder of its own, so that it can run beside a build.
CLIPPY := $(CARGO) clippy --release --target-dir target/lint

lint: have-rust $(VENV)/test.installed
	$(CARGO) fmt --all --check
	$(CLIPPY) --workspace --all-targets -- -D warnings
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy

include make/setup.mk make/install.mk make/platforms.mk make/demo.mk make/test.mk make/long.mk make/bench.mk
