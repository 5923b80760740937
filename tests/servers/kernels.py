"""Compiles the kernels into numba's cache, so that the tests' processes need not each do so."""

from numba.extending import is_jitted

from recsys_core import kernels
from recsys_core.warm_up import warm_up


def signatures_in_use():
    warm_up()
    return [
        (module, name, signature)
        for module in kernels.__all__
        for name, kernel in vars(getattr(kernels, module)).items()
        if is_jitted(kernel) and kernel.stats.cache_path
        for signature in kernel.signatures
    ]


def load(signatures):
    for module, name, signature in signatures:
        getattr(getattr(kernels, module), name).compile(signature)


if __name__ == "__main__":
    warm_up()
