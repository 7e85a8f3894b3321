"""The parts of the citation checker's benchmark, which `claims.py` runs."""
