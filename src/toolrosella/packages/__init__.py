"""What the language adapters share for building environments: uv, conda-forge, and what failures mean."""
