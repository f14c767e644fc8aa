"""C, C++ and Fortran: build a repository, and offer its programs as command tools."""
