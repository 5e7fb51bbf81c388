"""The assistant in the terminal: `toolcrib chat` with no file."""
