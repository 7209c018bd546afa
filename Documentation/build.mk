# SPDX-License-Identifier: GPL-2.0-only OR MIT

MANUAL := build/manual

# Debian's Sphinx, since others warn of other things. -E reads every page again, or a second build
# would pass over the first one's warnings.
.PHONY: manual
manual: ## Install what is missing, then build the manual in build/manual/
	@scripts/setup manual
	@PATH="/usr/bin:$$PATH" sphinx-build -q -E -W --keep-going Documentation "$(MANUAL)"
	@echo "Wrote $(MANUAL)/index.html"

# They are committed, so that they can be read without a build. A test holds them fresh.
.PHONY: reference
reference: build/linkmmu ## Renew the manual's generated pages: commands, keys, fields and enums
	@Documentation/generate.py
