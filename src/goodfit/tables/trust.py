"""The types that a saved model may hold, beside the estimators and arrays that skops trusts.

None of them runs code of the file's choosing. To add a type, make sure of the same.
"""

from sklearn import metrics, model_selection

_MEMBERS = {
    "goodfit.core.clip": "Clip",
    "goodfit.core.columns": "LeaveOut",
    "goodfit.core.data": "dense",
    "goodfit.core.encoding": "TableEncoder TextCode",
    "goodfit.core.target_codes": "CategoryMeans ProseScores",
    "goodfit.core.kernel_features": "KernelFeatures",
    "goodfit.core.log_target": "LogTarget Logarithm",
    "goodfit.core.splines": "Splines",
    "goodfit.families.polynomial_regression": "PolynomialRegression",
    "goodfit.families.polynomials": "Basis",
    "goodfit.nets.estimators": "NetClassifier NetRegressor",
    "goodfit.nets.network": "Network Scaling",
    "goodfit.studies.search": "GridSearchCV",
    # Each library restores its trees from its own format, which is data and no pickle.
    "catboost.core": "CatBoostClassifier CatBoostRegressor",
    "lightgbm.basic": "Booster",
    "lightgbm.sklearn": "LGBMClassifier LGBMRegressor",
    "xgboost.callback": "EarlyStopping",
    "xgboost.core": "Booster",
    "xgboost.sklearn": "XGBClassifier XGBRegressor XGBRFClassifier XGBRFRegressor",
    "builtins": "dict object range",
    "collections": "OrderedDict",
    "functools": "partial",
    "numpy": "clip dtype floating integer mean median number",
    "scipy._lib.array_api_compat.numpy._aliases": "asarray",
    "scipy.interpolate._bsplines": "BSpline",
    "scipy.sparse._csr": "csr_array csr_matrix",
    "sklearn._loss.loss": "HalfTweedieLoss HalfTweedieLossIdentity",
    "sklearn.calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "sklearn.compose._column_transformer": "make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "sklearn.feature_selection._mutual_info": "mutual_info_classif mutual_info_regression",
    "sklearn.feature_selection._univariate_selection": "chi2 f_classif f_regression r_regression",
    "sklearn.gaussian_process._gpc": "_BinaryGaussianProcessClassifierLaplace",
    "sklearn.gaussian_process.kernels": (
        "ConstantKernel DotProduct Matern Product RBF RationalQuadratic Sum WhiteKernel"
    ),
    "sklearn.metrics._dist_metrics": (
        "ChebyshevDistance64 EuclideanDistance64 ManhattanDistance64 MinkowskiDistance64"
    ),
    "sklearn.metrics._scorer": "_CurveScorer _MultimetricScorer _PassthroughScorer _Scorer",
    "sklearn.model_selection._split": "_CVIterableWrapper",
    "sklearn.multiclass": "_ConstantPredictor",
    "sklearn.neighbors._ball_tree": "BallTree",
    "sklearn.neighbors._kd_tree": "KDTree",
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "sklearn.tree._tree": "Tree",
    "sklearn.utils._bunch": "Bunch",
    "sklearn.utils._metadata_requests": "MetadataRequest MethodMetadataRequest",
    "sklearn.utils.validation": "check_array",
}
_METRIC_ENDINGS = ("_corrcoef", "_deviance", "_error", "_loss", "_score")
_METRICS = [getattr(metrics, name) for name in metrics.__all__ if name.endswith(_METRIC_ENDINGS)]
_SPLITTERS = [each for each in vars(model_selection).values() if hasattr(each, "get_n_splits")]

TRUSTED = [f"{module}.{name}" for module, names in _MEMBERS.items() for name in names.split()]
TRUSTED += [f"{each.__module__}.{each.__name__}" for each in _METRICS + _SPLITTERS]
