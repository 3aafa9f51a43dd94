"""Table 3: each of the three modules added to a BiDAF base, and all of them."""

from experiments.tables.declarations import WHOLE_MODEL, Claim, Experiment, Row

_NO_MODULES = {"filter": False, "self_attention": False}
# BiDAF's attention ignores the last two. Fixing them lets every reading share those rows' cells.
BASE = _NO_MODULES | {"attention": "bidaf", "affinity": "trilinear", "fuse_product": True}

EXPERIMENT = Experiment(
    name="ablation",
    title="Table 3: what each module adds",
    base="BiDAF base",
    rows=[
        Row("BiDAF base", BASE, paper="the base"),
        Row("+ filter", BASE | {"filter": True}, paper="slightly higher"),
        Row("+ coattention", _NO_MODULES | {"attention": "coattention"}, paper="+2.3 / +2.2"),
        Row("+ self-attention", BASE | {"self_attention": True}, paper="higher"),
        Row("all three", paper="+4.1 / +3.9"),
    ],
    published=[WHOLE_MODEL, ("BiDAF, dev", "67.7 / 77.3")],
    claims=[
        Claim("The filter helps", "+ filter", ["BiDAF base"]),
        Claim("Coattention helps", "+ coattention", ["BiDAF base"]),
        Claim("Self-attention helps", "+ self-attention", ["BiDAF base"]),
        Claim("Coattention helps most", "+ coattention", ["+ filter", "+ self-attention"]),
        Claim("All three together beat the base", "all three", ["BiDAF base"]),
    ],
)
