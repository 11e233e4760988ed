"""Italian legislation from Normattiva, in every version."""
