"""The forms that plain JSON can become, and how a schema says so. `readings` makes them."""

# Form -> the JSON types that become it ("object" is also its `$kind`), and how to write it.
CONVERTED = {
    "array": ("array number string object", "Lists become an array."),
    "series": ("array number string object", "A list becomes a series."),
    "table": ("string array object", "A table file, or records."),
    "quantity": ("string number array object", 'A quantity, written like "5 km".'),
    "tuple": ("array object", ""),
    "set": ("array object", ""),
    "complex": ("number string array object", ""),
    "datetime": ("string object", "Times are ISO text."),
    "date": ("string object", "Dates are ISO text."),
    "times": ("array string object", "Times are ISO text."),
    "function": ("object", 'A function is {"$kind": "function", "value": "lambda x: ..."}.'),
    "symbol": ("object", 'A class or function is {"$kind": "symbol", "value": "its.path"}.'),
    "file": ("string object", "A file's path."),
    "timedelta": ("string number object", ""),
    "decimal": ("string number object", ""),
    "fraction": ("string number array object", ""),
    "labelled": ("array string object", ""),
    "bytes": ("string object", ""),
    "unit": ("string object", ""),
    "dtype": ("string object", ""),
    "enum": ("string integer object", ""),
    "class": ("handle object", ""),
}
# For each library, the function that makes its array from NumPy's.
MAKERS = {"torch": "torch.tensor", "jax": "jax.numpy.asarray", "tensorflow": "tensorflow.constant"}
