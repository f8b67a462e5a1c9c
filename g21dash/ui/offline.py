"""Panel's components without its linked style sheets. We use none, and a notebook would fetch them from a CDN."""

from typing import Any

import panel as pn
from bokeh.models import ImportedStyleSheet
from panel import custom


class _Unlinked:
    def _process_param_change(self, changes: dict[str, Any]) -> dict[str, Any]:
        properties = super()._process_param_change(changes)  # type: ignore[misc]
        if "stylesheets" in properties:
            properties["stylesheets"] = [s for s in properties["stylesheets"] if not isinstance(s, ImportedStyleSheet)]
        return properties


class Row(_Unlinked, pn.Row):
    pass


class HTML(_Unlinked, pn.pane.HTML):
    pass


class JSComponent(_Unlinked, custom.JSComponent):
    __abstract = True
