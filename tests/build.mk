# SPDX-License-Identifier: GPL-2.0-only OR MIT

# Each of these directories is one cmocka program, build/tests/NAME.
TEST_NAMES := $(foreach name,unit abi model fabric address device,$(if $(wildcard tests/$(name)/*.c),$(name)))
TEST_PROGRAMS := $(addprefix build/tests/,$(TEST_NAMES))
TEST_SOURCES := $(wildcard $(foreach name,support $(TEST_NAMES),tests/$(name)/*.c))
TEST_OBJECTS := $(call objects,$(TEST_SOURCES))

EXAMPLE_SOURCES := $(wildcard userspace/examples/*.c)
EXAMPLE_PROGRAMS := $(patsubst userspace/%.c,build/%,$(EXAMPLE_SOURCES))

.PHONY: test-programs
test-programs: tool $(TEST_PROGRAMS) $(EXAMPLE_PROGRAMS)

$(TEST_OBJECTS): OBJECT_FLAGS = $(TOOL_FLAGS) -Itests

.SECONDEXPANSION:
$(TEST_PROGRAMS): build/tests/%: $$(call objects,$$(wildcard tests/$$*/*.c tests/support/*.c)) \
		build/obj/tool.a build/liblinkmmu.a
	@mkdir -p $(@D)
	$(call show,LD) $(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOL_LIBS) -lcmocka -o $@

# Against the shared library and the public headers alone, as a user would build them.
build/examples/%: userspace/examples/%.c userspace/examples/example.h build/liblinkmmu.so
	@mkdir -p $(@D)
	$(call show,CC) $(CC) $(BASE_FLAGS) $(CFLAGS) $(LDFLAGS) $< \
		-Lbuild -llinkmmu -Wl,-rpath,'$$ORIGIN/..' -o $@

build/bench/lookups: tests/bench/lookups.c build/liblinkmmu.a
	@mkdir -p $(@D)
	$(call show,CC) $(CC) $(BASE_FLAGS) $(CFLAGS) $(LDFLAGS) $^ -o $@

build/bench/ns3_alltoall: tests/bench/ns3_alltoall.cc
	@mkdir -p $(@D)
	$(call show,CXX) $(CXX) -std=c++17 -O2 -Wall -Wextra $< \
		-lns3-point-to-point -lns3-network -lns3-core -o $@

-include $(TEST_OBJECTS:.o=.d)
