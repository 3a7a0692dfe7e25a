"""Checkpoints and SavedModels of the program's objects."""
