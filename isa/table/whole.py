"""All of the table at once, for listing and sampling it."""

from isa.table import groups

ROWS_BY_GROUP = {**groups(scalable=False), **groups(scalable=True)}
ROWS = [row for rows in ROWS_BY_GROUP.values() for row in rows]
