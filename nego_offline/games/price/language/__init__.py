"""The language of haggling over a price."""
