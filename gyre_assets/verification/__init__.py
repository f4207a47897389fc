"""Verification studies as steps."""
