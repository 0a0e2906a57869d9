"""Reading reservations, and finding those that are due."""
