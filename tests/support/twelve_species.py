"""A made-up table and tree. The tests hold R's results for them, from R 4.5.3 with ape 5.8.1,
phytools 2.5.2, phylolm 2.6.5 and nlme 3.1.170."""

import pandas as pd

from tests.support.trees import parse_newick

[TREE] = parse_newick(
    "((((a:1,b:1):2,(c:0.5,d:0.5):2.5):1,(e:2.5,f:2.5):1.5):2,"
    "(((g:1.5,h:1.5):0.5,i:2):2.5,(j:3,(k:0.8,l:0.8):2.2):1.5):1.5);"
)
TABLE = pd.DataFrame(
    {
        "species": list("abcdefghijkl"),
        "x": [1.2, 2.1, 2.9, 2.2, 0.4, 1.9, 4.1, 3.2, 5.0, 3.3, 2.4, 3.6],
        "y": [2.0, 3.4, 3.1, 3.3, 0.9, 1.1, 6.9, 5.2, 6.8, 4.4, 4.9, 4.6],
        "g": list("uvuuvvuvvuvu"),
    }
)
X = TABLE.set_index("species")["x"]
