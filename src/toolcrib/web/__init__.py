"""The workbench and its API."""
