"""What every package needs of the machine: files, the user's folders, settings and resident processes."""
