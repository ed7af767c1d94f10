"""Readers: a folder per kind of data, a module per format."""
