"""Programs as tools, for any language. Its adapter says how each is started; the rest is found here."""
