"""The built-in methods: a folder per role, registered as any other plugin is."""
