"""The contracts of the roles that measure integration."""
