"""`python -m nego_cli`, which is how torchrun starts it."""

from .main import main

main(prog_name="nego")
