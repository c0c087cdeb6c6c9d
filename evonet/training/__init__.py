"""The one generation loop, and the hybrids of search and refinement that it runs."""
