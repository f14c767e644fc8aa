"""The Java adapter. Its guest is in guests/java."""
