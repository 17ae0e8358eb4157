# Tests. Each C test is built against our headers and against the original's; two are also
# linked statically.

.PHONY: test test-long test-rust test-c test-valgrind test-python test-upstream

PYTEST := MXNET_LIBRARY_PATH=$(SHARED) $(VENV)/bin/python -m pytest
PYTEST_FLAGS ?= -n auto --maxprocesses 8 --dist worksteal --timeout 300 --timeout-method thread
UPSTREAM_INCLUDE = $(wildcard $(VENV)/lib/python3*/site-packages/mxnet/include)
VALGRIND := valgrind --quiet --error-exitcode=1 --leak-check=full --fair-sched=yes \
	--show-leak-kinds=definite --errors-for-leak-kinds=definite

HAS_CXX := $(shell command -v $(firstword $(CXX)))
HAS_VALGRIND := $(shell command -v valgrind)

C_NAMES := $(basename $(notdir $(wildcard ctests/*.c $(if $(HAS_CXX),ctests/*.cc))))
C_SUPPORT := $(wildcard ctests/*.h) $(SHARED)
C_TESTS := $(C_NAMES:%=target/ctests/ours/%)
C_VARIANTS := $(C_NAMES:%=target/ctests/upstream/%) target/ctests/static/predict target/ctests/static/gpu

# $(call run-each,PROGRAMS,WRAPPER) runs all of them, two at a time, and fails if any did. Each runs
# in the folder that holds it, so no two may write a file of the same name.
run-each = @printf '%s\n' $(1) | xargs -P 2 -n 1 sh -c ' \
	if cd $$(dirname $$0) && $(2) ./$$(basename $$0); \
	then echo "ok      $(firstword $(2)) $$0"; \
	else echo "FAILED  $(firstword $(2)) $$0"; exit 1; fi'

target/ctests/ours/%: HEADERS = -I$(INCLUDE_DIR)
target/ctests/upstream/%: HEADERS = -isystem $(UPSTREAM_INCLUDE)

define c-test-rules
target/ctests/$(1)/%: ctests/%.c $(C_SUPPORT) | $(2)
	@mkdir -p $$(@D)
	@$(COMPILE_C) $$(HEADERS) $$< -o $$@ $(LINK_SHARED)

target/ctests/$(1)/%: ctests/%.cc $(C_SUPPORT) | $(2)
	@mkdir -p $$(@D)
	@$(COMPILE_CXX) $$(HEADERS) $$< -o $$@ $(LINK_SHARED)
endef
$(eval $(call c-test-rules,ours))
$(eval $(call c-test-rules,upstream,$(VENV)/test.installed))

target/ctests/static/%: ctests/%.c $(C_SUPPORT) $(STATIC)
	@mkdir -p $(@D)
	@$(COMPILE_C) -I$(INCLUDE_DIR) $< -o $@ $(STATIC) -ldl -lm

test: test-rust test-c test-python
	@echo "SKIPPED Valgrind and the slow tests: make test-long runs them"

# The unit tests share the library's dependencies, but optimising them too would take minutes.
PACKAGES := mxrs $(addprefix mxrs-,$(notdir $(wildcard crates/*)))
UNIT_TESTS := $(CARGO) test --release --lib \
	$(foreach it,$(PACKAGES),-p $(it) --config profile.release.package.$(it).opt-level=0)

test-rust: have-rust $(VENV)/test.installed
	$(CARGO) test --release --test headers
	VIRTUAL_ENV=$(VENV) $(UNIT_TESTS)

test-c: $(C_TESTS) $(C_VARIANTS)
	$(call run-each,$^)
	$(if $(HAS_CXX),,@echo "SKIPPED $(wildcard ctests/*.cc): $(CXX) is not installed")

test-valgrind: $(C_TESTS)
	$(if $(HAS_VALGRIND),$(call run-each,$^,$(VALGRIND)),@echo "SKIPPED $@: valgrind is not installed")

test-python: $(SHARED) $(VENV)/test.installed
	$(PYTEST) -m "not alone and not long" $(PYTEST_FLAGS)
	$(PYTEST) -m alone tests/test_gpu_*.py

test-long: test-valgrind $(VENV)/test.installed $(VENV)/nvrtc13.installed
	PYTHONPATH=$(VENV)/nvrtc13 MXRS_EXPECT_NVRTC=13 $(UNIT_TESTS) compile
	$(PYTEST) -m "not alone and long" $(PYTEST_FLAGS)

test-upstream: $(SHARED) $(VENV)/test.installed
	$(IN_TESTS) ../shared/upstream-suite/run.py --tests $(MXNET_SOURCE)/tests \
		--lib $(SHARED) --timeout 1500 $(UPSTREAM_FLAGS)
