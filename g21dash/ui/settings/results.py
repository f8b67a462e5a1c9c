"""The Results tab's settings."""

import param

from g21dash.jobs import store
from g21dash.networks.network import PRETRAINED

UPLOADED, NO_NETWORK = "uploaded", "none"
NETWORK_NAMES = "|".join(("", *PRETRAINED, UPLOADED, NO_NETWORK, store.ID.pattern))


class ResultsSettings(param.Parameterized):
    network = param.String(regex=rf"({NETWORK_NAMES})\Z", label="Network", doc="The network whose results are shown.")
