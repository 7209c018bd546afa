# SPDX-License-Identifier: GPL-2.0-only OR MIT

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
INCLUDEDIR ?= $(PREFIX)/include
LIBDIR ?= $(PREFIX)/lib
MANDIR ?= $(DATADIR)/man
SYSUSERSDIR ?= $(PREFIX)/lib/sysusers.d
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d

# Through the environment, where a path needs no quoting.
INSTALL_VARIABLES := DESTDIR PREFIX BINDIR DATADIR INCLUDEDIR LIBDIR MANDIR SYSUSERSDIR UDEVDIR \
	VERSION SONAME MAN_PAGES
$(foreach name,$(INSTALL_VARIABLES),$(eval install uninstall: export $(name) := $$($(name))))

.PHONY: install uninstall
install: tool $(MAN_PAGES) ## Install all but the module, under PREFIX=/usr/local and DESTDIR
	@scripts/packaging/install add

uninstall: ## Remove what 'make install' put there, given the same variables
	@scripts/packaging/install remove
