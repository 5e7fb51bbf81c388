"""Write a script, and every LLM client can call it."""

__version__ = "0.1.0"
