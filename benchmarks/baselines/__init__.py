"""What shops use today, written as a competent team would and no larger."""
