"""The verification studies, and the preset cases that they solve."""
