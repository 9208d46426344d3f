"""Why a result of ours differs from the thesis's, and the experiments that show it."""


def cause_of(claim):
    return None
