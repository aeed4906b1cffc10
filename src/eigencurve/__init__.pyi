from . import alignment as alignment
from . import basis as basis
from . import clustering as clustering
from . import datasets as datasets
from . import plot as plot
from . import regression as regression
from . import simulation as simulation
from .alignment import align as align
from .alignment import fit_elastic as fit_elastic
from .data import Axis as Axis
from .data import Curves as Curves
from .data import Domain as Domain
from .data import SparseCurves as SparseCurves
from .diagnostics import outliers as outliers
from .estimators import FPCA as FPCA
from .estimators import ElasticFPCA as ElasticFPCA
from .estimators import FPCRegressor as FPCRegressor
from .fitting import fit as fit
from .fitting import fit_multivariate as fit_multivariate
from .fitting import pca as pca
from .model import Model as Model
from .regression import regress as regress

__version__: str
