"""One module a subcommand of `model-export`."""
