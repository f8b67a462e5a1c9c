"""The forward model: pure NumPy, batch axis first and frequency last, in MHz and kelvin."""
