from attestations.admin import reruns, statements

__all__ = ["reruns", "statements"]
