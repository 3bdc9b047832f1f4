"""How simulated worlds and people look, and the words that describe the people."""
