"""Find what is wrong with an arm's set-up, from its joint states."""
