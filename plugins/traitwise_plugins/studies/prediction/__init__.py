"""What predict, apply, compare and audit share."""
