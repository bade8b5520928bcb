"""The moderation desk: the Django admin, opened to the Moderators group."""
