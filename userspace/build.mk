# SPDX-License-Identifier: GPL-2.0-only OR MIT

CFLAGS ?= -O2 -g
PACKAGES := jansson expat inih libnl-genl-3.0 zlib yajl libprotobuf-c

# Callbacks have parameters that they do not need, and the kernel does not warn of those either.
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wmissing-prototypes -Wformat=2 -Wvla
# A fused multiply-add, as on arm64, rounds once less and could change results.
BASE_FLAGS := -std=gnu11 -ffp-contract=off -pthread -D_GNU_SOURCE $(WARNINGS) -Iuapi -Iuserspace/include
LIB_FLAGS := $(BASE_FLAGS) -Ikmod -Iuserspace/lib/shim -Iuserspace/lib \
	-fPIC -fvisibility=hidden -fno-semantic-interposition -fno-strict-aliasing
TOOL_FLAGS = $(BASE_FLAGS) -Iuserspace -isystem build/proto -DLINKMMU_VERSION='"$(VERSION)"' \
	$(shell pkg-config --cflags $(PACKAGES))
# libcsv has no pkg-config file.
TOOL_LIBS = -pthread -lm -lcsv $(shell pkg-config --libs $(PACKAGES))

SONAME := liblinkmmu.so.1

sources_under = $(sort $(wildcard $(foreach level,* */* */*/*,$(addsuffix /$(level).c,$(1)))))

# All of the module but kmod/linux/ is also the library's local backend.
LIB_SOURCES := $(filter-out kmod/linux/%,$(call sources_under,kmod userspace/lib))
TOOL_SOURCES := $(call sources_under, \
	$(addprefix userspace/,util config graph memory fabric workloads experiment replay genl cli))

CHAKRA_CODE := build/proto/chakra.pb-c

objects = $(patsubst %.c,build/obj/%.o,$(1))
LIB_OBJECTS := $(call objects,$(LIB_SOURCES))
TOOL_OBJECTS := $(call objects,$(TOOL_SOURCES) build/presets.c $(CHAKRA_CODE).c)
MAIN_OBJECT := build/obj/userspace/cli/main.o

# V=1 shows whole commands.
show = $(if $(V),,@$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,printf '  %-7s %s\n' $(1) $@;))

$(LIB_OBJECTS): OBJECT_FLAGS = $(LIB_FLAGS)
$(TOOL_OBJECTS): OBJECT_FLAGS = $(TOOL_FLAGS)
$(TOOL_OBJECTS): | packages
$(MAIN_OBJECT): kmod/linux/module.c # for VERSION

build/obj/%.o: %.c userspace/build.mk
	@mkdir -p $(@D)
	$(call show,CC) $(CC) $(OBJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# The presets as strings. The directory is listed so that a removed file is noticed.
PRESETS := $(addsuffix .ini,$(sort $(basename $(wildcard userspace/presets/*.ini))))
build/presets.c: $(PRESETS) userspace/presets userspace/build.mk
	@mkdir -p $(@D)
	$(call show,GEN) { \
		printf '#include "config/presets.h"\nconst struct preset_file preset_files[] = {\n'; \
		for file in $(PRESETS); do \
			printf '{ "%s",\n' "$$(basename "$$file" .ini)"; \
			sed 's/\r$$//; s/[\\"]/\\&/g; s/.*/"&\\n"/' "$$file"; \
			printf '},\n'; \
		done; \
		printf '{}\n};\n'; \
	} >$@

$(CHAKRA_CODE).c $(CHAKRA_CODE).h &: userspace/workloads/trace/chakra/chakra.proto | packages
	@mkdir -p $(@D)
	$(call show,GEN) protoc --proto_path=$(<D) --c_out=$(@D) $<

$(call objects,$(wildcard userspace/workloads/trace/chakra/*.c)): $(CHAKRA_CODE).h

build/%.a:
	$(call show,AR) rm -f $@ && $(AR) rcs $@ $^

build/liblinkmmu.a: $(LIB_OBJECTS)

# The command without its main(), which the tests link as well.
build/obj/tool.a: $(filter-out $(MAIN_OBJECT),$(TOOL_OBJECTS))

build/$(SONAME): userspace/lib/liblinkmmu.map $(LIB_OBJECTS)
	$(call show,LD) $(CC) $(CFLAGS) $(LDFLAGS) -shared $(LIB_OBJECTS) -pthread -o $@ \
		-Wl,-soname,$(SONAME),--version-script,$<,--no-undefined,--no-undefined-version

build/liblinkmmu.so: build/$(SONAME)
	$(call show,LN) ln -sf $(SONAME) $@

build/linkmmu: $(MAIN_OBJECT) build/obj/tool.a build/liblinkmmu.a
	$(call show,LD) $(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOL_LIBS) -o $@

EXAMPLE_SOURCES := $(wildcard userspace/examples/*.c)

.PHONY: examples
examples: $(patsubst userspace/%.c,build/%,$(EXAMPLE_SOURCES)) build/examples/try_revoke ## Build the example programs

# Against the shared library and the public headers alone, as a user would build them.
build/examples/%: userspace/examples/%.c userspace/examples/example.h build/liblinkmmu.so
	@mkdir -p $(@D)
	$(call show,CC) $(CC) $(BASE_FLAGS) $(CFLAGS) $(LDFLAGS) $< \
		-Lbuild -llinkmmu -Wl,-rpath,'$$ORIGIN/..' -o $@

build/examples/try_revoke: $(addprefix samples/driver/,try_revoke.c harness.c) \
		$(wildcard samples/driver/*.h uapi/linux/*.h)
	@mkdir -p $(@D)
	$(call show,CC) $(CC) $(BASE_FLAGS) $(CFLAGS) $(LDFLAGS) $(filter %.c,$^) -o $@

.PHONY: packages
packages:
	@pkg-config --exists $(PACKAGES) && hash protoc protoc-gen-c && \
	$(CC) $(CPPFLAGS) -E -include csv.h -xc /dev/null >/dev/null || { \
		echo "The headers of $(PACKAGES) libcsv, or pkg-config or protoc, are missing." >&2; \
		echo "'scripts/setup build' installs them." >&2; exit 1; }

-include $(LIB_OBJECTS:.o=.d) $(TOOL_OBJECTS:.o=.d)
