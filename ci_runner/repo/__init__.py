"""Reading an operator repository: operators, registrations, includes, changes and selection."""
