"""What several strategies are built on."""
