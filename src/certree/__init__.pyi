from . import inspection as inspection
from . import search as search
from .constraints.rules import Constraints as Constraints
from .errors import CheckpointError as CheckpointError
from .errors import ModelFileError as ModelFileError
from .errors import SolverError as SolverError
from .estimators.constrained_forest import ConstrainedForestRegressor as ConstrainedForestRegressor
from .estimators.constrained_tree import ConstrainedTreeRegressor as ConstrainedTreeRegressor
from .estimators.dilemma_classifier import DilemmaTreeClassifier as DilemmaTreeClassifier
from .estimators.dilemma_regressor import DilemmaTreeRegressor as DilemmaTreeRegressor
from .estimators.evaluation.report import Evaluation as Evaluation
from .estimators.loading import load as load
from .estimators.optimal_classifier import OptimalTreeClassifier as OptimalTreeClassifier
from .estimators.optimal_classifier_cv import OptimalTreeClassifierCV as OptimalTreeClassifierCV
from .estimators.optimal_policy import OptimalPolicyTree as OptimalPolicyTree
from .estimators.optimal_regressor import OptimalTreeRegressor as OptimalTreeRegressor
from .estimators.optimal_regressor_cv import OptimalTreeRegressorCV as OptimalTreeRegressorCV
from .estimators.optimal_survival import OptimalSurvivalTree as OptimalSurvivalTree
from .estimators.rewards import doubly_robust_rewards as doubly_robust_rewards
from .model.result import SearchResult as SearchResult

__version__: str
