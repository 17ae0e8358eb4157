# The demo. It installs the Python package as a user would, in an environment of its own.

.PHONY: demo

DEMO := target/demo/venv/bin/python
DEMO_PYTHON ?= $(if $(filter file,$(origin PYTHON)),$(call python-between,8,13),$(PYTHON))
DEMO_PIP := $(DEMO) -m pip install --quiet --disable-pip-version-check
# NVIDIA's libraries, for the CUDA that the driver has.
DEMO_EXTRA = $(shell nvidia-smi 2>/dev/null | sed -n 's/.*CUDA Version: \(1[23]\).*/[cuda\1]/p')

$(DEMO):
	$(call need,$(or $(DEMO_PYTHON),python3-with-venv),Python 3.8 to 3.13 with its venv module)
	$(DEMO_PYTHON) -m venv --copies target/demo/venv

demo: target/demo/classify $(DEMO)
	$(DEMO_PIP) ".$(DEMO_EXTRA)" scikit-learn
	$(DEMO) -m mxrs install-frontend --quiet
	$(DEMO) -m mxrs
	$(DEMO) examples/digits/train.py target/demo
	VIRTUAL_ENV=$(CURDIR)/target/demo/venv target/demo/classify target/demo

target/demo/classify: examples/digits/classify.c $(SHARED)
	@mkdir -p $(@D)
	$(COMPILE_C) -I$(INCLUDE_DIR) $< -o $@ $(LINK_SHARED)
