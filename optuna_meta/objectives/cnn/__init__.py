"""The papers' convolutional networks as objectives."""
