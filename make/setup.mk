# Checking for tools, and making the Python environment.

.PHONY: have-cc have-cxx have-rust have-valgrind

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
