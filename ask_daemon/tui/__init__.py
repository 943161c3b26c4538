"""Answering in a terminal. Only `command` is imported before it is needed."""
