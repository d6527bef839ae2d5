"""Text tables as people save them: their lines, their header and their columns, whatever they hold."""
