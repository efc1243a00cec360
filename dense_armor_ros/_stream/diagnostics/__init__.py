"""Say what is wrong with the stream, the model or the timing, for the node and for `replay`."""
