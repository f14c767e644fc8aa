"""Python packages, loose modules, scripts, notebooks and programs."""
