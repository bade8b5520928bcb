"""Every read that is more than a QuerySet method. Pages and their JSON twins share these."""
