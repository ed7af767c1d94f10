"""Twelve made-up species whose results in R are kept in the tests.

The versions are R 4.5.3, geomorph 4.1.0, MASS 7.3.66 and ape 5.8.1. In R the traits are
``outer(1:12, 1:6, function(i, j) round(sin(i * i + 3 * j * i + j) + 0.6 * cos(2 * i), 3))``.
"""

import numpy as np
import pandas as pd

_I, _J = np.arange(1, 13)[:, None], np.arange(1, 7)
TRAITS = pd.DataFrame(
    (np.sin(_I * _I + 3 * _J * _I + _J) + 0.6 * np.cos(2 * _I)).round(3),
    pd.Index(list("abcdefghijkl"), name="species"),
    list("uvwxyz"),
)
NEWICK = (
    "(((a:1,b:1):2,(c:2,d:2):1):1,"
    "((e:1,(f:0.5,g:0.5):0.5):2,((h:1,i:1):1,(j:1.5,(k:1,l:1):0.5):0.5):1):1);"
)
