"""What a journal's events mean: which are incidents, and what holds against each arm."""
