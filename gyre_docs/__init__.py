"""The manual's pages and the charts."""
