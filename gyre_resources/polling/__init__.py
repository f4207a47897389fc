"""Asking the weather services, within their limits and terms."""
