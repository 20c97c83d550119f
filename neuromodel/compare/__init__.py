"""Sets the replay of a recording beside what the theory predicts."""
