"""A cell with real contacts: a table, a hole, parts, and a force sensor at the wrist."""
