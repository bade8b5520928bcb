"""The files that benchmark tools write, one module a format."""
