"""Reading a repository, without running any of it."""
