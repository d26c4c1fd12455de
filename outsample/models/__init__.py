"""Models: their kinds, the form in which each gets the table, and one fit of one."""
