"""Running trials: Python functions, coroutines, and programs that know nothing of evostream."""
