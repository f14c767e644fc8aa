"""The words of the design as types, and the store that keeps them."""
