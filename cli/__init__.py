"""The `nego` command: reads flags, calls the library, prints. Heavy imports wait until a command runs."""
