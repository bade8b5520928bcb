"""The site's rules, as pure functions."""
