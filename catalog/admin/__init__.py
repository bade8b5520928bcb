from catalog.admin import imports, log, runs

__all__ = ["imports", "log", "runs"]
