"""The words of haggling over amounts, which sales and contracts share."""
