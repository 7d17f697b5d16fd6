"""One public function for each command, with the command's options as keyword arguments."""
