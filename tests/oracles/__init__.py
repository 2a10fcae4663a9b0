"""Brute-force truths in exact fractions. Nothing here imports the library."""
