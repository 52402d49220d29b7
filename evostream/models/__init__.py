"""What fuzzy systems, programs and networks share."""
