"""The parts of bench/ranks."""
