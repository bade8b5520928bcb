"""Files in, a bundle out. Formats are recognised by content, and nothing that a file names is run or fetched."""
