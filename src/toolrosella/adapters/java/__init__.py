"""The Java adapter. Its guest is in guest/."""
