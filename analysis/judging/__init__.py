"""How good each model is, and what it does."""
