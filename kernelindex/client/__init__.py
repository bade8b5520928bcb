"""`ki`, and the typed client beneath it. Nothing here starts Django or needs a database."""
