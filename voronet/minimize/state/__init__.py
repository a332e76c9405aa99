"""A network while it is being changed: its arrays, its coordinates and the rows that it covers."""
