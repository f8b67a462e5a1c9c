"""The dashboard. This is the only package that imports Panel, Param and Bokeh."""
