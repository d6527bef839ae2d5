"""The leaf model: its weights, and the toolkit that labels, trains, scores and exports it."""
