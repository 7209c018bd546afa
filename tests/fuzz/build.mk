# SPDX-License-Identifier: GPL-2.0-only OR MIT

# All fuzzers are one program. A brief run would not win back the time that optimising takes, so
# there is build/fuzz/O0/fuzzer for that, and build/fuzz/O1/fuzzer for a soak.
FUZZ_CC ?= clang
FUZZ_FLAGS := -gline-tables-only -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
# Some kernels would load the program where clang 14's ASan has its heap.
FUZZ_LINK_FLAGS := $(FUZZ_FLAGS) -no-pie

# What the fuzzers are about. Anything else that they call comes from the ordinary build.
FUZZ_LIB_SOURCES := $(filter-out userspace/lib/pod/%,$(LIB_SOURCES))
FUZZ_TOOL_SOURCES := $(filter $(addprefix userspace/,util/% config/% graph/% memory/% fabric/% replay/% \
	$(addprefix experiment/,active.c graph_cache.c jobs.c result.c run.c runner.c \
		schedule.c tenant.c) \
	workloads/scenario/% cli/options/job.c workloads/collective.c workloads/matrix/% \
	workloads/moe/% workloads/msccl/% workloads/trace/% workloads/workload.c cli/sweep/resume/% \
	cli/sweep/columns.c),$(TOOL_SOURCES)) $(wildcard tests/fuzz/*.c)
FUZZ_MODEL_OBJECTS := $(call objects,$(patsubst %,tests/support/%.c,abi calls fields support) \
	$(filter-out %/main.c,$(wildcard tests/model/*.c tests/random/*.c)))

define fuzzer_rules
$(FUZZ_LIB_SOURCES:%.c=build/fuzz/$(1)/%.o): OBJECT_FLAGS = $$(LIB_FLAGS)
$(FUZZ_TOOL_SOURCES:%.c=build/fuzz/$(1)/%.o): OBJECT_FLAGS = $$(TOOL_FLAGS) -Itests

build/fuzz/$(1)/%.o: %.c | $(CHAKRA_CODE).h
	@mkdir -p $$(@D)
	$$(call show,CC) $$(FUZZ_CC) $$(OBJECT_FLAGS) -w -$(1) $$(FUZZ_FLAGS) -MMD -MP -c $$< -o $$@

build/fuzz/$(1)/fuzzer: $(patsubst %.c,build/fuzz/$(1)/%.o,$(FUZZ_LIB_SOURCES) \
		$(FUZZ_TOOL_SOURCES)) $(FUZZ_MODEL_OBJECTS) build/obj/tool.a build/liblinkmmu.a
	$$(call show,LD) $$(FUZZ_CC) $$(FUZZ_LINK_FLAGS) $$^ $$(TOOL_LIBS) -lcmocka -o $$@

-include $(patsubst %.c,build/fuzz/$(1)/%.d,$(FUZZ_LIB_SOURCES) $(FUZZ_TOOL_SOURCES))
endef

$(foreach level,O0 O1,$(eval $(call fuzzer_rules,$(level))))
