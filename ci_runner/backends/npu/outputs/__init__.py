"""What outputs hold before a launch, and what their content after it proves."""
