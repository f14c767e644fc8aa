"""Research code without packaging: scripts, notebooks, GUIs and Python 2. See docs/research-code.md."""
