"""The `nvr-plugin` command, one module a subcommand."""
