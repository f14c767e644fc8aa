"""Data and weights: the hosts that a user grants, the proxy to them, and the copies that a toolkit keeps."""
