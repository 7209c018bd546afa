# SPDX-License-Identifier: GPL-2.0-only OR MIT
#
# Builds the sample as any driver outside the project is built. Copy this directory, and run
#
#   make                        with the packages, or after 'make install'
#   make LINKMMU=CLONE          against a clone in which the module has been built

ifneq ($(KERNELRELEASE),)
obj-m := linkmmu_sample.o
ccflags-y := $(addprefix -I,$(LINKMMU_INCLUDES))
else

KDIR ?= /lib/modules/$(shell uname -r)/build
release := $(shell sed -n 's/^.define UTS_RELEASE "\(.*\)"$$/\1/p' \
	$(KDIR)/include/generated/utsrelease.h)

ifdef LINKMMU
includes := $(abspath $(LINKMMU)/kmod/include $(LINKMMU)/uapi)
symvers := $(abspath $(firstword $(wildcard $(LINKMMU)/Module.symvers) \
	$(LINKMMU)/build/kmod-$(release)/Module.symvers))
else
driverdir := $(shell pkg-config --variable=driverdir linkmmu)
includes := $(driverdir)/include
symvers := $(firstword $(wildcard /var/lib/dkms/linkmmu/kernel-$(release)-*/module/Module.symvers) \
	$(driverdir)/$(release)/Module.symvers)
endif

.PHONY: all module clean
all: module try_revoke

module:
	@test -f "$(symvers)" || { echo "linkmmu is not built for $(release): no $(symvers)" >&2; exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) LINKMMU_INCLUDES="$(includes)" \
		KBUILD_EXTRA_SYMBOLS=$(symvers) modules

try_revoke: try_revoke.c harness.c harness.h linkmmu_sample.h
	$(CC) $(CFLAGS) $(addprefix -I,$(includes)) $(filter %.c,$^) -pthread -o $@

clean:
	$(MAKE) -C $(KDIR) M=$(CURDIR) clean
	rm -f try_revoke
endif
