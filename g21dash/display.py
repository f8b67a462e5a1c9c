"""How models, spectra, networks, forecasts and results show themselves in a notebook."""

import html
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NamedTuple


class Summary(NamedTuple):
    """A line of text over a table of text."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class Displayed:
    """Gives a table when displayed, and figures from `plot`."""

    def summary(self) -> Summary:
        raise NotImplementedError

    def plot(self, **values: Any) -> Any:
        """The page's own figures of this object.

        Parameters
        ----------
        **values : float
            For a model only: parameters in physical units, `hours` and `seed`.

        Returns
        -------
        holoviews.Layout or holoviews.Overlay
            With options for the Bokeh backend.
        """
        # The one import that runs against the layers. It waits for the call, which keeps HoloViews out of scripts.
        return import_module("g21dash.plots.notebook").plot(self, **values)

    def _repr_html_(self) -> str:
        title, header, rows = self.summary()

        def line(cell: str, texts: Sequence[str]) -> str:
            return "<tr>" + "".join(f"<{cell}>{html.escape(text)}</{cell}>" for text in texts) + "</tr>"

        body = "".join(line("td", row) for row in rows)
        return f"<p>{html.escape(title)}</p><table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"
