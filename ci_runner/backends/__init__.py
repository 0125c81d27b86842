"""Back ends build and execute operators: inputs in; raw outputs, findings and a profile out."""
