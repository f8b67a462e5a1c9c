"""From a spectrum back to parameters: networks, classical fits and forecasts."""
