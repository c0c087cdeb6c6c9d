"""The search: its problem, its individuals, its toolbox and its one loop."""
