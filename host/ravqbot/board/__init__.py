"""Everything that talks to a board over its serial port."""
