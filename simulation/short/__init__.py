"""Short jobs in the cell with real contacts, each for one situation that has gone wrong."""
