# SPDX-License-Identifier: GPL-2.0-only OR MIT

# DKMS builds the module without this file, so the module is where the version stands.
VERSION := $(shell sed -n 's/^MODULE_VERSION("\(.*\)");$$/\1/p' kmod/linux/module.c)
KDIR ?= /lib/modules/$(shell uname -r)/build

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all tool module demo study test test-all check lint coverage soak bench fresh-debian \
	clean help

include userspace/build.mk
include Documentation/build.mk
include Documentation/man/build.mk
include scripts/packaging/install.mk
include scripts/packaging/deb.mk
include tests/build.mk
include tests/fuzz/build.mk

# With the man pages, or 'sudo make install' would leave files of root's in build/.
all: tool module $(if $(shell command -v help2man),man) ## Build everything that this machine can

tool: build/linkmmu build/liblinkmmu.so ## Build the command and the library

module: ## Build build/linkmmu.ko for the running kernel, or for the headers in KDIR
	@if [ -d "$(KDIR)" ]; then \
		directory=$$(scripts/build-module "$(KDIR)") && \
		cp "$$directory/linkmmu.ko" build/linkmmu.ko && \
		install -D -m 644 -t "build/driver/$${directory##*/kmod-}" "$$directory/Module.symvers" && \
		echo "  MODULE  build/linkmmu.ko"; \
	else \
		echo "No kernel headers in $(KDIR), so the module is not built."; \
		echo "build/linkmmu works without it, and 'make demo' runs it in a VM."; \
	fi

demo: ## Install what is missing, then trace an all-to-all in the test VM
	@scripts/demo

study: ## Install what is missing, then run the paper's experiments in the VM and chart them
	@scripts/setup study
	@scripts/study

test: ## Install what is missing, then test on the host, on Linux 6.12 and on the debug kernel
	@scripts/setup test
	@tests/run main

TEST_JOBS := all
test-all: ## The same, and packaging, other kernels and arm64; TEST_JOBS=extra or newest for a part
	@scripts/setup test $(if $(filter all newest arm64-%,$(TEST_JOBS)),arm64)
	@tests/run $(TEST_JOBS)

check: ## Run the quick tests, which need no VM
	@tests/run host

lint: ## Install what is missing, then run the linters and the type checks
	@scripts/setup demo lint
	@scripts/lint

coverage: ## Install what is missing, then measure which lines of the module the tests run
	@scripts/setup coverage
	@scripts/coverage

soak: ## Install what is missing, then fuzz and race for MINUTES=30; also SEED, CPUS and PARTS
	@scripts/setup test
	@scripts/soak $(PARTS)

bench: ## Install what is missing, then measure the speed against its bars
	@scripts/setup demo bench
	@$(MAKE) -s tool build/bench/lookups build/bench/ns3_alltoall build/bench/release/build/linkmmu
	@tests/bench/bench.py

fresh-debian: ## As root, make TARGETS="demo test" in a new Debian, RELEASE=13; CACHE lends a kernel
	@scripts/fresh-debian $(RELEASE:%=--release %) $(if $(CACHE),--cache "$(CACHE)") $(TARGETS)

clean: ## Remove build/; the cached kernels stay
	rm -rf build

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
