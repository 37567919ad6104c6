"""Half the deviance of LeBlanc and Crowley (1992), where a leaf multiplies the hazard of all rows.

That is half the Poisson deviance of each row's event, with the cumulative hazard at the row's time
as its exposure.
"""

from certree.losses.poisson import Poisson


class Hazard(Poisson):
    name = "hazard"
    words = "half the mean deviance"
    task = "survival"
    criterion = "poisson"
    loss_per_impurity = 1
