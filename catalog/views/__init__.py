"""Pages. Each view parses its request, calls one query and presents the result."""
