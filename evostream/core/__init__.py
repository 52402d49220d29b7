"""The life cycle of trials. Nothing here does I/O or reads a clock."""
