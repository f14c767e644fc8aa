"""Many conversions, each in a process of its own, on this machine or on a Dask cluster."""
