"""What runs on Python 2.7. The files are named so that none can be taken for a module of the repository."""
