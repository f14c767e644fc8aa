"""A toolkit as one file: all that it takes to rebuild it, without the environment and without any user's calls."""
