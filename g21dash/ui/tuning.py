"""Settings of the server's process that keep the page quick."""

import gc
from functools import cache

from bokeh.settings import settings as bokeh_settings

from g21dash.parallel import thread_pools
from g21dash.ui import internals


@cache
def tune_server() -> None:
    """Spare the server what would stall its visitors."""
    internals.fix_message_queue()
    thread_pools().limit(limits=1, user_api="blas")  # `one_thread`, for good
    bokeh_settings.perform_document_validation.set_value(False)
    bokeh_settings.simple_ids.set_value(bokeh_settings.simple_ids())  # or each message looks through the environment
    gc.set_threshold(20_000, 20, 20)  # a move makes thousands of short-lived objects, and no cycles
    gc.collect()
    gc.freeze()  # Bokeh collects garbage for each closed session, and need not look through the libraries each time
