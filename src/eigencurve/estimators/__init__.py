"""scikit-learn estimators. Each stores its options, and keeps the fitted `Model` as `model_`."""

from eigencurve.estimators.predictors import FPCClassifier, FPCRegressor
from eigencurve.estimators.transformers import FPCA, CurveSmoother, ElasticFPCA

__all__ = ["FPCA", "CurveSmoother", "ElasticFPCA", "FPCClassifier", "FPCRegressor"]
