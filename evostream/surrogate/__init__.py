"""A model of the cost near a search distribution, which stands in for the simulator."""
