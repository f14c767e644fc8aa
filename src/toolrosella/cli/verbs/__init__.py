"""One module a verb, each with `register(verbs)`: parsing and printing only."""
