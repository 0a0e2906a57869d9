"""Who may call what. Each set names the roles that a group of routes admits."""

ROLES = ("read", "checkout", "fulfilment", "admin")

READ = frozenset(ROLES)
CHECKOUT = frozenset({"checkout", "admin"})
FULFILMENT = frozenset({"fulfilment", "admin"})
ADMIN = frozenset({"admin"})
