"""scikit-learn estimators: validation and fitted attributes, with no search logic."""
