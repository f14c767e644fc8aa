"""A Python project's packaging files and lists of requirements. None of them is run."""
