# SPDX-License-Identifier: GPL-2.0-only OR MIT

# Each of these directories is one cmocka program, build/tests/NAME.
TEST_NAMES := unit abi model fabric address device driver failures cost random races
TEST_PROGRAMS := $(addprefix build/tests/,$(TEST_NAMES))
TEST_SOURCES := $(wildcard $(foreach name,support $(TEST_NAMES),tests/$(name)/*.c))
TEST_OBJECTS := $(call objects,$(TEST_SOURCES))

.PHONY: test-programs
test-programs: tool $(TEST_PROGRAMS) build/tests/abi32 examples

$(TEST_OBJECTS): OBJECT_FLAGS = $(TOOL_FLAGS) -Itests

driver_OBJECTS := $(call objects,samples/driver/harness.c)
$(driver_OBJECTS): OBJECT_FLAGS = $(BASE_FLAGS)

# These come before the library, and so take the place of its core.
cost_OBJECTS := $(patsubst %.c,build/obj/metered/%.o,$(filter kmod/%,$(LIB_SOURCES)))
build/obj/metered/%.o: %.c tests/build.mk
	@mkdir -p $(@D)
	$(call show,CC) $(CC) -Itests/cost $(LIB_FLAGS) -O1 -fsanitize-coverage=trace-pc \
		-MMD -MP -c $< -o $@

.SECONDEXPANSION:
$(TEST_PROGRAMS): build/tests/%: $$(call objects,$$(wildcard tests/$$*/*.c tests/support/*.c)) \
		$$($$*_OBJECTS) build/obj/tool.a build/liblinkmmu.a
	@mkdir -p $(@D)
	$(call show,LD) $(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOL_LIBS) -lcmocka -o $@

# tests/abi/ again, with the library, as a 32-bit client. Optimising would only lengthen the build.
objects32 = $(patsubst %.c,build/obj32/%.o,$(1))
LIB_OBJECTS32 := $(call objects32,$(LIB_SOURCES))
ABI_OBJECTS32 := $(call objects32,$(wildcard tests/abi/*.c tests/abi/m32/*.c) \
	$(patsubst %,tests/support/%.c,abi calls fields netlink scene support system))

$(LIB_OBJECTS32): OBJECT_FLAGS = $(LIB_FLAGS)
$(ABI_OBJECTS32): OBJECT_FLAGS = $(BASE_FLAGS) -Iuserspace -Itests -Itests/abi/m32

build/obj32/%.o: %.c tests/build.mk
	@mkdir -p $(@D)
	$(call show,CC) $(CC) -m32 $(OBJECT_FLAGS) -MMD -MP -c $< -o $@

build/tests/abi32: $(ABI_OBJECTS32) $(LIB_OBJECTS32)
	@mkdir -p $(@D)
	$(call show,LD) $(CC) -m32 $^ -pthread -o $@

.PHONY: pin-abi planted-bugs
pin-abi: tool ## Record a deliberate addition to the ABI in tests/frozen/
	@tests/frozen/describe.py library >build/library.txt
	@tests/frozen/describe.py command >build/command.txt
	@scripts/vm -- tests/frozen/describe.py module >build/module.txt
	@mv build/library.txt build/command.txt build/module.txt tests/frozen/
	@echo "Review it: git diff tests/frozen"

planted-bugs: build/tests/races ## Check that the races find bugs that are planted in a copy
	@tests/planted/run

build/bench/lookups: tests/bench/lookups.c build/liblinkmmu.a
	@mkdir -p $(@D)
	$(call show,CC) $(CC) $(BASE_FLAGS) $(CFLAGS) $(LDFLAGS) $^ -o $@

# The first release, which the speed is held against.
build/bench/release/build/linkmmu:
	@mkdir -p build/bench/release
	git archive b756adf | tar -x -C build/bench/release
	$(MAKE) -C build/bench/release build/linkmmu

build/bench/ns3_alltoall: tests/bench/ns3_alltoall.cc
	@mkdir -p $(@D)
	$(call show,CXX) $(CXX) -std=c++17 -O2 -Wall -Wextra $< \
		-lns3-point-to-point -lns3-network -lns3-core -o $@

-include $(patsubst %.o,%.d,$(TEST_OBJECTS) $(LIB_OBJECTS32) $(ABI_OBJECTS32) $(cost_OBJECTS) \
	$(driver_OBJECTS))
