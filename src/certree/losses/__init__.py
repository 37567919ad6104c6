"""What a fit can be asked to make least. A loss is one file here, and one entry in `LOSSES`."""

from certree.losses.absolute_error import AbsoluteError
from certree.losses.base import ClassLoss, Loss, ValueLoss
from certree.losses.brier import Brier
from certree.losses.hazard import Hazard
from certree.losses.log_loss import LogLoss
from certree.losses.misclassification import Misclassification
from certree.losses.poisson import Poisson
from certree.losses.regret import Regret
from certree.losses.squared_error import SquaredError

_ALL: list[Loss] = [
    Misclassification(),
    Brier(),
    LogLoss(),
    SquaredError(),
    AbsoluteError(),
    Poisson(),
    Hazard(),
    Regret(),
]

LOSSES = {loss.name: loss for loss in _ALL}
CLASS_LOSSES = {loss.name: loss for loss in _ALL if isinstance(loss, ClassLoss)}
VALUE_LOSSES = {loss.name: loss for loss in _ALL if isinstance(loss, ValueLoss)}
CRITERIA = [loss.name for loss in _ALL if loss.task == "regression"]
