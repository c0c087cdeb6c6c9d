"""The search for a network's structure: its space, its operators, and its generations."""
