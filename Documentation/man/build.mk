# SPDX-License-Identifier: GPL-2.0-only OR MIT

MAN_NAMES := $(notdir $(basename $(wildcard Documentation/man/*.[1-8].in)))
MAN_PAGES := $(foreach name,$(MAN_NAMES),build/man/man$(subst .,,$(suffix $(name)))/$(name))

.PHONY: man
man: $(MAN_PAGES) ## Build the man pages, in build/man/

# The pages also quote sources that the command is not made from.
$(MAN_PAGES): build/linkmmu $(wildcard Documentation/man/* userspace/include/*.h) \
		kmod/linux/module.c userspace/examples/cold_page.c
	@mkdir -p $(@D)
	$(call show,MAN) Documentation/man/generate $(@F) >$@
