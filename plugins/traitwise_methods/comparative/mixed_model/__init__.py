"""The phylogenetic mixed model.

Individual i of species s has traits ``y = a_s + u_s + e_i``, where ``a`` is Brownian on the tree
with rate matrix R, ``u_s ~ N(0, S)`` is not inherited, and ``e_i ~ N(0, W)``.
"""
