# The long runs of docs/reliability.md.

.PHONY: properties programs fuzz soak

CALLS ?= 1000000
PROGRAMS ?= 100000
FUZZ_SECONDS ?= 600
SOAK_SECONDS ?= 1200
FUZZERS := $(basename $(notdir $(wildcard fuzz/fuzz_targets/*.rs)))
SEEDING := params symbol_json records sparse text_iterators

properties: $(SHARED) $(VENV)/test.installed
	MXRS_CALLS=$(CALLS) $(IN_TESTS) -m pytest -n auto tests/test_properties.py tests/test_plans.py

programs: $(SHARED) $(VENV)/test.installed
	MXRS_PROGRAMS=$(PROGRAMS) $(IN_TESTS) -m pytest -n auto tests/test_autograd_programs.py \
		tests/test_deferral_programs.py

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
