"""Python programs: console entry points, `python -m` modules and scripts that read a command line."""
