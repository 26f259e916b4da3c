"""What the verbs return: frozen values that round-trip through versioned JSON."""
