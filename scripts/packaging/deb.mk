# SPDX-License-Identifier: GPL-2.0-only OR MIT

# A PREFIX or the like that is meant for 'make install' must not move the packages' files.
.PHONY: deb
deb: ## Install what is missing, then build the Debian packages in build/deb/
	@scripts/setup deb
	@env $(addprefix -u ,$(INSTALL_VARIABLES)) scripts/packaging/build-debs $(VERSION)
