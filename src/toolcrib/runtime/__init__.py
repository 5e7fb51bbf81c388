"""The call path, and the shim and warm host that lead to it."""
