"""The theory and its rivals, scored against what is known of replay in animals."""
