"""The dashboard's bounds, with their reasons."""

SESSION_HOURS = 12
"""A working day, after which a browser left in the stockroom is signed out."""
COUNTED = 1_000
"""Totals stop here, so that the overview costs the same for any store."""
COUNTED_IN_BAR = 100_000
"""Orders counted for one bar of a chart. A chart full of these still meets the deadline."""
SETTLED_SECONDS = 60
"""By then the ledger has every order of a bar, so that its count can be remembered."""
REMEMBERED_BARS = 20_000
"""For all stores: a few megabytes a worker."""
PLOTTED_MOVEMENTS = 1_000
"""About one for each pixel of the plot's width."""
SCANNED_SKUS = 20_000
"""No index finds text inside a SKU. A larger store is searched by how its SKUs start, at first."""
ROWS = 50
"""In a list that is a page of its own."""
GLANCE_ROWS = 7
"""In a list that shares its page."""
HISTORY_ROWS = 15
"""Movements on one page of a SKU or an order."""
REPORT_ROWS = 200
"""In each list of an import's report: more than anybody reads, and few enough to draw at once."""
