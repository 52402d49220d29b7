"""What every layer needs: checks on single values, text files, optional packages, the logger."""
