"""Argument parsing and printing, a module for each command group."""
