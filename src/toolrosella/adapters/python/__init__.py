"""Python packages and modules, and how their programs start."""
