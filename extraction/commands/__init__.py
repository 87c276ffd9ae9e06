"""The commands that run without Django. Each module has `main(argv) -> int`."""
