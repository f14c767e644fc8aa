"""Programs as tools. `worker` serves calls, `direct` runs the authors' own lines, and `python` starts a Python program."""
