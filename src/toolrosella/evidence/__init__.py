"""Running a repository's examples and tests in guests, and reading what they recorded."""
