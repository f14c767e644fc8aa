"""What runs beside foreign code, a folder for each language. The host imports only `protocol`."""
