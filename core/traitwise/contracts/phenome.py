"""The contracts of the roles that reconstruct discrete characters."""
