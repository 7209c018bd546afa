# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Sphinx's settings: sphinx-build Documentation build/manual"""

project = "linkmmu"
highlight_language = "none"
html_show_copyright = False
# Two hyphens start an option, and are not a dash.
smartquotes = False
