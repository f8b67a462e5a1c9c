"""The settings of the model, the page and each tab. `g21dash.ui.state.State` joins them."""
