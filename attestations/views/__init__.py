"""The pages on which statements and reports are posted and followed."""
