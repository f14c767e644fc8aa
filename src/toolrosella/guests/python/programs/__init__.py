"""Programs as tools. `worker` serves calls, `direct` runs the authors' lines, `python` starts a Python program."""
