"""The baseline page: Explore's six panels, each a plain HoloViews `DynamicMap`."""

from functools import lru_cache, partial

import holoviews as hv
import panel as pn

from g21dash import ForwardModel
from g21dash.physics.scene import Scene
from g21dash.plots.elements import element
from g21dash.plots.explore import Panels

hv.extension("bokeh")
hv.renderer("bokeh").webgl = False  # WebGL is twice as slow without a graphics card
MODEL = ForwardModel.case("1d")
slider = pn.widgets.FloatSlider(name="T_z0", start=1, end=25, value=9.77)


@lru_cache(1)
def panels(value):
    return Panels(Scene(MODEL, MODEL.fiducial | {"T_z0": value}, 1000)).all()


def draw(index, value):
    plot = panels(value)[index]
    marks = (element(plot, series).redim(y=f"y{index}").opts(framewise=True) for series in plot.series)
    return hv.Overlay(list(marks)).opts(width=310, height=300, logy=plot.log_y, title=plot.title)


maps = [hv.DynamicMap(pn.bind(partial(draw, index), slider)) for index in range(6)]
pn.Row(slider, pn.GridBox(*maps, ncols=3)).servable()
