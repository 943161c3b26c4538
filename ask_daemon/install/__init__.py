"""Editing clients' config files, and checking what is in them."""
