"""The science of traitwise, as plain functions over its data types.

Nothing here knows of studies, options, files or the terminal, so a script or a plugin can call all
that a study computes. pandas objects are matched to a tree by their labels.
"""
