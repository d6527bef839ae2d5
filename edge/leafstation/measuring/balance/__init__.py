"""The method `energy-balance`: one model of the tree, fitted to its watered days and asked about any other."""
