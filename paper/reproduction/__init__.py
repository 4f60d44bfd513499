"""The parts of paper/reproduce."""
