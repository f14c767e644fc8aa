"""The R adapter. Its guest is in guests/r."""
