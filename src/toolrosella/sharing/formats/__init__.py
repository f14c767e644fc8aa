"""The forms that a toolkit is exported in. Those that run elsewhere wrap a bundle and our wheel."""
