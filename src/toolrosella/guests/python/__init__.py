"""Our code that runs inside a toolkit's environment.

It uses the standard library alone, runs on Python 3.6 and later, and imports its own modules relatively, because
`boot.py` loads it under another name.
"""
