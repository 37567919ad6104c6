"""Suggests one elective course for each student, with the grade to expect in it.

The students are made up, after Appendix C of "Output-Constrained Decision Trees" by Tunç, Özese,
Birbil, Maragno, Caserta and Baydoğan. It gives the features and the grades, but the choice of
courses only for the first class; for the others, that choice is ours.
"""

import numpy as np
import pandas as pd
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeRegressor

from certree import ConstrainedForestRegressor, ConstrainedTreeRegressor

RULES = ["0 <= all <= 100", "count_nonzero(all) <= 1"]


def make_students(count: int, n_courses: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Their features, and their grade in each course: 0 in those that they did not take."""
    random = np.random.default_rng(seed)
    has_enrolled = random.integers(0, 2, count)
    earlier = random.normal(60, 15, count).clip(0, 100) * has_enrolled
    grade = random.normal(70, 10, count).clip(0, 100)
    major, year = random.integers(1, 4, count), random.integers(1, 5, count)
    students = pd.DataFrame(
        {
            "EnrolledElectiveBefore": has_enrolled,
            "GradeAvgPrevElec": earlier,
            "Grade": grade,
            "Major": major,
            "Class": year,
            "GradePerm": random.permutation(grade),
        }
    )

    shape = n_courses, count
    with_history = (grade + earlier) / 2 + random.uniform(-10, 10, shape)
    grades = np.where(earlier > 0, with_history, grade + random.normal(10, 2, shape)).clip(0, 100)

    # First-years choose among the first two courses; the others mostly follow their major.
    usual = np.where(
        random.random(count) < 0.8, -major % n_courses, random.choice(n_courses, count)
    )
    chosen = np.where(year == 1, random.choice(2, count), usual)
    second = np.where(year == 1, 1 - chosen, random.choice(n_courses, count))
    courses = np.arange(n_courses)[:, np.newaxis]
    is_taken = (courses == chosen) | ((courses == second) & (random.random(count) < 0.4))
    names = [f"Course{number + 1}" for number in range(n_courses)]
    return students.round(2), pd.DataFrame((grades * is_taken).T.round(2), columns=names)


def main() -> None:
    X, X_test, y, y_test = train_test_split(*make_students(2000, 5, seed=0), random_state=0)
    tree = ConstrainedTreeRegressor(RULES, max_leaf_nodes=6).fit(X, y)
    print(tree.to_text())
    print(f"\nTraining rows that break each rule: {tree.rows_breaking_}\n")

    limits = {"max_depth": 5, "min_samples_leaf": 10, "random_state": 0}
    models = {
        "scikit-learn's tree": DecisionTreeRegressor(**limits),
        "repaired tree": ConstrainedTreeRegressor(RULES, split_search="repair", **limits),
        "exact tree": ConstrainedTreeRegressor(RULES, **limits),
        "forest": ConstrainedForestRegressor(RULES, n_estimators=20, **limits),
    }
    print(f"{'':20} test error  infeasible")
    for name, model in models.items():
        predicted = model.fit(X, y).predict(X_test)
        share = (tree.constraints_.violation(predicted) > 0).mean()
        print(f"{name:20} {mean_squared_error(y_test, predicted):10.1f}  {share:10.0%}")


if __name__ == "__main__":
    main()
