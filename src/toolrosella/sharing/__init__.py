"""Toolkits and served calls in forms that are used elsewhere."""
