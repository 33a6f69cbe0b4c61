"""The two published methods, measured as their papers measure them."""
