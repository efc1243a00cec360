"""Give each frame of a data set its forces: find the arms, learn them, and replay each episode."""
