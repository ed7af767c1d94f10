"""The geometry of landmarks, in plain numpy. Arrays are specimens × landmarks × dimensions."""
