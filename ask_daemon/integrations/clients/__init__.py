"""One module for each client. They are found by listing this folder."""
