"""The study file, and keeping an engine in step with it."""
