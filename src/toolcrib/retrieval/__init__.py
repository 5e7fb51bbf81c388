"""Documents, indexed and searched."""
