# The other platforms: compiling for them, their packages, and testing those under emulation.

.PHONY: check-platforms dist test-emulated

LINUX := x86_64-unknown-linux-gnu
ARM := aarch64-unknown-linux-gnu
WINDOWS := x86_64-pc-windows-gnu
MACOS := aarch64-apple-darwin
OTHERS := $(ARM) $(WINDOWS) $(MACOS)
OLDEST_GLIBC := 2.17

check-platforms: have-rust
	rustup target add $(OTHERS)
	$(CLIPPY) $(OTHERS:%=--target %) --package mxrs --package mxrs-python -- -D warnings

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
PACKAGES_DIR := target/packages
CROSS := $(CURDIR)/target/cross
TOOLS := $(CROSS)/tools/bin

$(CROSS)/tools.installed: requirements/dist.txt
	$(call need,$(or $(PYTHON),python3-with-venv),Python 3.10 to 3.13 with its venv module)
	$(PYTHON) -m venv $(CROSS)/tools
	$(TOOLS)/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

dist: $(addprefix dist-,$(LINUX) $(OTHERS))

# These describe the target that a `dist-` rule is building.
BUILT = target/$*/dist
STAGE = $(CROSS)/mxrs-$(VERSION)-$*
ARCHIVE = $(CURDIR)/$(PACKAGES_DIR)/$(notdir $(STAGE))

# $(call build-wheel,CARGO'S COMMAND,TARGET) leaves the C library built too, and its stage ready.
define build-wheel
	rustup target add $*
	PATH="$(TOOLS):$$PATH" MXRS_CARGO_BUILD="$(CARGO) $(1)" MXRS_TARGET=$(2) \
		$(TOOLS)/hatchling build --target wheel --directory $(PACKAGES_DIR)
	rm -rf $(STAGE) && mkdir -p $(STAGE)/bin $(STAGE)/lib
	cp -R LICENSE include $(STAGE)
endef

dist-$(LINUX) dist-$(ARM): dist-%: have-rust $(CROSS)/tools.installed
	$(call build-wheel,zigbuild,$*.$(OLDEST_GLIBC))
	$(TOOLS)/auditwheel show $(PACKAGES_DIR)/mxrs-$(VERSION)-*_$(firstword $(subst -, ,$*)).whl \
		| tr '\n' ' ' | grep 'consistent with the following platform tag: *"manylinux_2_17_'
	$(MAKE) --old-file=library install LIB_DIR=$(BUILT) DESTDIR= PREFIX=$(STAGE) STRIPPED=
	tar -czf $(ARCHIVE).tar.gz -C $(CROSS) $(notdir $(STAGE))

dist-$(MACOS): dist-%: have-rust $(CROSS)/tools.installed
	$(call build-wheel,zigbuild,$*)
	cp $(BUILT)/im2rec $(STAGE)/bin
	cp $(BUILT)/libmxnet.dylib $(BUILT)/libmxnet.a $(STAGE)/lib
	tar -czf $(ARCHIVE).tar.gz -C $(CROSS) $(notdir $(STAGE))

dist-$(WINDOWS): dist-%: have-rust $(CROSS)/tools.installed
	$(call need,x86_64-w64-mingw32-gcc,MinGW-w64 (gcc-mingw-w64-x86-64))
	$(call build-wheel,build,$*)
	cp $(BUILT)/im2rec.exe $(STAGE)/bin
	cp $(BUILT)/mxnet.dll $(STAGE)/bin/libmxnet.dll
	cp $(BUILT)/libmxnet.dll.a $(STAGE)/lib
	$(TOOLS)/python -m zipfile --create $(ARCHIVE).zip $(STAGE)

$(CROSS)/python-windows: CONDA_PLATFORM := win-64
$(CROSS)/python-arm: CONDA_PLATFORM := linux-aarch64
$(CROSS)/python-windows $(CROSS)/python-arm:
	$(call need,micromamba,micromamba)
	micromamba create --yes --quiet --platform $(CONDA_PLATFORM) --prefix $@ -c conda-forge python=3.11

test-emulated: dist-$(WINDOWS) dist-$(ARM) $(CROSS)/python-windows $(CROSS)/python-arm \
		$(SHARED) $(VENV)/test.installed
	$(call need,wine,Wine (wine and wine64))
	$(call need,x86_64-w64-mingw32-g++,a C++ compiler for Windows (g++-mingw-w64-x86-64))
	$(call need,qemu-aarch64,qemu (qemu-user))
	$(call need,aarch64-linux-gnu-g++,a C++ compiler for Arm (g++-aarch64-linux-gnu))
	$(PYTEST) tests/emulated
