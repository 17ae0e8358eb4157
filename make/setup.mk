# Checking for tools, and making the Python environment.

.PHONY: have-cc have-rust

RUST_VERSION := $(shell sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
RUST := Rust $(RUST_VERSION) or later (https://rustup.rs)
# $(call python-between,OLDEST,NEWEST) is the newest Python 3 of those that can make environments.
python-between = $(shell for python in $$(seq -f python3.%g $(2) -1 $(1)) python3; do \
	$$python -c 'import ensurepip, sys; sys.exit(not $(1) <= sys.version_info[1] <= $(2))' \
	2>/dev/null && echo $$python && break; done)
# Up to 3.11 the original, which the tests compare with, gets the NumPy that it was made for.
PYTHON ?= $(or $(call python-between,9,11),$(call python-between,12,13))
PIP := $(VENV)/bin/python -m pip install --quiet --disable-pip-version-check

have-cc:
	$(call need,$(CC),a C compiler (gcc or clang))

have-rust: have-cc
	$(call need,$(CARGO),$(RUST))
	@printf '%s\n' $(RUST_VERSION) "$$(rustc --version | cut -d' ' -f2)" | sort --check=quiet -V \
		|| { echo "Install $(RUST), then run make again." >&2; exit 1; }

$(VENV)/pyvenv.cfg:
	$(call need,$(or $(PYTHON),python3-with-venv),Python 3.9 to 3.13 with its venv module)
	$(PYTHON) -m venv $(VENV)

$(VENV)/test.installed: requirements/test.txt requirements/frontend.txt | $(VENV)/pyvenv.cfg
	$(PIP) -r requirements/test.txt
	$(PIP) --no-deps -r requirements/frontend.txt
	@touch $@

# Apart from the rest, since a process that finds it takes it instead of NVRTC 12.
$(VENV)/nvrtc13.installed: requirements/nvrtc13.txt | $(VENV)/pyvenv.cfg
	$(PIP) --upgrade --target $(VENV)/nvrtc13 -r $<
	@touch $@
