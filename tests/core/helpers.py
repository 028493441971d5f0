from ftree.core.fit import fit_in_full
from ftree.options import FitOptions


def fit_with_diagnostics(data, target, **options):
    return fit_in_full(data, target, FitOptions(**options), screen=False)
