"""The graph of a project: its steps, their plan, and the assets made from them."""
