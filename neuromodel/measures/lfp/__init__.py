"""Ripples, theta and sleep, from the local field potential. Without one, theta is taken from the spikes."""
