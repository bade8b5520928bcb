"""Statements, reports and reruns in JSON."""
