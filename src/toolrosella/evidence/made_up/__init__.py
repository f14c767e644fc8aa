"""Inputs for a tool that no evidence shows at work. A call with one is at most `ran`."""
