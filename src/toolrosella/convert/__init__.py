"""From a source to a toolkit: the stages, the review that repeats them, and what reuses them later."""
