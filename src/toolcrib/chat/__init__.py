"""The agent loop, and the conversations that it runs."""
