"""Groups of subcommands of the ``neuromodel`` command."""
