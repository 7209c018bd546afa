# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Lets a function have the name of the struct that it takes, as linkmmu_map() does.

C allows that, but Sphinx keeps both in one table and calls it a duplicate. So such a function is
declared in a scope of its own, and the bare name leads to the struct.
"""

import re
from typing import Any

from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.domains.c import CFunctionObject, CNamespacePopObject, CNamespacePushObject


class Function(CFunctionObject):
    def run(self) -> list[Any]:
        if not re.search(r"\b(\w+) ?\(.*\bstruct \1\b", self.arguments[0]):
            return super().run()

        place = (self.content, self.lineno, self.content_offset, self.block_text, self.state,
                 self.state_machine)
        CNamespacePushObject(self.name, ["call"], {}, *place).run()
        nodes: list[Any] = super().run()
        CNamespacePopObject(self.name, [], {}, *place).run()
        # Looked up from inside that scope, the struct's name would lead back to the function.
        for node in nodes:
            for reference in node.findall(pending_xref):
                reference.attributes.pop("c:parent_key", None)
        return nodes


def setup(app: Sphinx) -> None:
    app.add_directive_to_domain("c", "function", Function, override=True)
