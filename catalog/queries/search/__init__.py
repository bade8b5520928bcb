"""Search: `question` reads what was typed, `matching` judges a group against it, and `answer` finds the results."""
