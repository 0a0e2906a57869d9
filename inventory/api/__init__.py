"""The HTTP interface. Handlers only translate."""
