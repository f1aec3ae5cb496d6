"""The lattice recurrence and the CRF: compiled on the CPU, in tensor operations elsewhere."""

from .crf import CRF, IGNORED
from .lattice import LatticeWeights, lattice_lstm

__all__ = ["CRF", "IGNORED", "LatticeWeights", "lattice_lstm"]
