"""The settings of the header and the banner."""

import param

from g21dash.ui.settings.fields import choice, plain, seed_field

TABS = ("Explore", "Telescope", "Ionosphere", "Sensitivity", "Train", "Results", "Recover")
MAX_ZOOMS = 40


class PageSettings(param.Parameterized):
    tab = choice("Tab", plain(TABS), "")
    theme = choice("Dark", plain(("light", "dark")), "Light or dark colours.")
    projector = param.Boolean(label="Projector", doc="Large text and thick lines.")
    lesson = param.String(regex=r".{0,255}\Z", label="", doc="Guided lessons.")
    step = param.Integer(1, bounds=(1, 99))
    before = param.String(regex=r".{0,20000}\Z", doc="The link of the page that the open lesson began from.")
    zoom = param.List(bounds=(0, MAX_ZOOMS), item_type=str, doc="The zoomed axes: see `g21dash.ui.zoom`.")
    plot = param.String(regex=r"[\w.-]{0,200}\Z", doc="The plot that fills the page: see `Grid.names`.")
    slider = param.String(regex=r"\w{0,60}\Z", doc="The one slider that is shown where there is no room for all.")
    mystery = seed_field("Mystery number", "The same number gives everyone the same mystery.", None)
    easy = param.Boolean(label="Easy", doc="Hide only the three redshifts of the tanh signal.")
    reveal = param.Boolean(label="Reveal", doc="Show the truth, and the network's answer.")
