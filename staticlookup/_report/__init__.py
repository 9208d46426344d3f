"""Grids and plots, and the HTML page that holds them."""
