"""The parts that strategies are made of. Each works on a whole block of genes at once."""
