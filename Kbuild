# SPDX-License-Identifier: GPL-2.0-only OR MIT

ccflags-y := -I$(src)/kmod -I$(src)/kmod/linux -I$(src)/kmod/include -I$(src)/uapi

linkmmu_objects = $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(addprefix $(src)/,$(1)))))

obj-m += linkmmu.o
linkmmu-y := $(call linkmmu_objects,kmod/*/*.c)

# DKMS has neither of these.
obj-m += $(patsubst $(src)/%.c,%.o,$(wildcard $(src)/samples/driver/linkmmu_sample.c))

ifeq ($(CONFIG_KUNIT),y)
linkmmu_kunit-y := $(call linkmmu_objects,tests/kunit/*.c)
obj-m += $(if $(linkmmu_kunit-y),linkmmu_kunit.o)
endif
