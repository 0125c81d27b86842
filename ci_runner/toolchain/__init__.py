"""What every build of the code under test shares: the rewriter, which works on tokens."""
