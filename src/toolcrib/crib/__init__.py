"""A crib on disk: its lists, its build, its checks and its links."""
