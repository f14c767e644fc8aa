"""One module a verb, which parses and prints: its docstring is the help, beside `add_arguments` and `run`."""
