"""Case files: finding them, reading their rows, and fitting a row to an operator."""
