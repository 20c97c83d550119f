"""The policy for tracks, mazes and barriers, which reads boundaries: its rate model, teacher and training."""
