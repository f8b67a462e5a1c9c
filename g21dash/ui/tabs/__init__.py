"""One module for each tab. They wire the state to the plots, and compute nothing themselves."""
