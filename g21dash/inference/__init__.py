"""Likelihoods, least squares, sampling and forecasts, for any forward model. Nothing here knows a network."""
