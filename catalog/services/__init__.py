"""Every write to the catalog."""
