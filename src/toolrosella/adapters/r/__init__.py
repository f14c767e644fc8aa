"""The R adapter. Its guest is in guest/."""
