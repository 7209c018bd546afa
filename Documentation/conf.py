# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Sphinx's settings. The API pages come from the headers, through the kernel's kernel-doc."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def kernel_source() -> Path:
    if given := os.environ.get("LINKMMU_KERNEL_SOURCE"):
        return ROOT / given
    cached = subprocess.check_output([ROOT / "scripts" / "kernel", "source"], text=True)
    return Path(cached.removesuffix("\n"))


KERNEL = kernel_source()
sys.path[:0] = [str(tree / "Documentation" / "sphinx") for tree in (ROOT, KERNEL)]
sys.dont_write_bytecode = True
# Otherwise kernel-doc's warnings are only printed, and Sphinx does not count them.
os.environ["KDOC_WERROR"] = "1"

project = "linkmmu"
extensions = ["kerneldoc", "automarkup", "namesakes"]
kerneldoc_bin = str(KERNEL / "scripts" / "kernel-doc")
kerneldoc_srctree = str(ROOT)
primary_domain = "c"
c_id_attributes = ["LINKMMU_API"]

# A reference that leads nowhere is a warning, unless it is to a type of C's or the kernel's.
nitpicky = True
nitpick_ignore_regex = [("c:identifier", r"size_t|u?int\d+_t|u\d+|page")]

highlight_language = "none"
# Two hyphens start an option, and are not a dash.
smartquotes = False

html_title = "The linkmmu manual"
html_show_copyright = False
html_static_path = ["sphinx/static"]
html_theme_options = {
    "page_width": "auto",
    "body_max_width": "none",
    "sidebar_width": "250px",
    "code_font_size": "0.85em",
}
