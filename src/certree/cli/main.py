"""Arguments and exit codes. Each command imports its work late, so that help is quick."""

import io
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Literal

import typer
from typer import Option

import certree
from certree.cli import arguments as shared

_BAD_INPUT = 2

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"certree {certree.__version__}")
        raise typer.Exit


@app.callback()
def _certree(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Decision trees that are provably optimal, better than greedy, or bound by rules."""


@app.command()
def fit(
    data: shared.Data,
    target: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="What to predict; a regression may have several."),
    ] = None,
    reward: shared.Reward = None,
    treatment: shared.Treatment = None,
    event: shared.Event = None,
    budget: Annotated[
        str | None,
        Option(metavar="LIMIT", help="Such as mail=0.2: the largest share of rows for one action."),
    ] = None,
    rule: Annotated[
        list[str] | None,
        Option(
            metavar="TEXT", help="Such as 'a + b == total', of targets and columns; repeatable."
        ),
    ] = None,
    rules: Annotated[
        list[Path] | None,
        Option("--rules", "--rules-file", metavar="FILE", help="A text file with a rule a line."),
    ] = None,
    exposure: Annotated[
        str | None,
        Option(metavar="COLUMN", help="A positive column; leaves hold amounts per unit of it."),
    ] = None,
    learner: Annotated[
        Literal["optimal", "dilemma", "greedy", "forest"] | None,
        Option(
            help="optimal, the default, gives a proof; dilemma grows deep trees; greedy and "
            "forest only regress."
        ),
    ] = None,
    task: Annotated[
        Literal["auto", "classification", "regression"],
        Option(help="auto regresses a target of fractions, or of many different numbers."),
    ] = "auto",
    max_depth: Annotated[
        str | None,
        Option(
            "--depth",
            "--max-depth",
            metavar="N",
            help="The most splits on a path; 3, dilemma 6. none is any depth, for which a proof "
            "needs a --complexity-cost above 0 or --max-leaf-nodes.",
        ),
    ] = None,
    loss: Annotated[
        Literal["misclassification", "brier", "log_loss", "squared_error", "poisson"] | None,
        Option(
            help="What a classifier makes least. brier, the default, and log_loss score its "
            "probabilities. With --cost-matrix, --method, --require or --maximize, the default is "
            "misclassification. A regression takes squared_error, or poisson for counts."
        ),
    ] = None,
    complexity_cost: Annotated[
        str | None,
        Option(
            metavar="LOSS",
            help="What a split must save. auto, the default, is about what it gains by chance. "
            "With --method, the default is 0.",
        ),
    ] = None,
    max_leaf_nodes: Annotated[int | None, Option(metavar="N", help="The most leaves.")] = None,
    min_samples_leaf: Annotated[
        str | None,
        Option(
            metavar="N",
            help="The fewest rows in a leaf, or their share. auto, the default, is 3/4 of the "
            "square root of the rows. With --method, greedy or forest, the default is 1.",
        ),
    ] = None,
    smoothing: Annotated[
        float | None,
        Option(
            metavar="ROWS",
            help="Rows at the overall class shares to add to each leaf's probabilities; 5.",
        ),
    ] = None,
    pos_label: Annotated[
        str | None,
        Option(
            "--positive-class",
            "--pos-label",
            metavar="CLASS",
            help="Of two, the one that rates and --scoring refer to; the last in sorted order.",
        ),
    ] = None,
    min_samples_split: Annotated[
        str | None,
        Option(metavar="N", help="Greedy: the fewest rows to split, or their share."),
    ] = None,
    criterion: Annotated[
        Literal["squared_error", "absolute_error", "poisson", "entropy", "gini"] | None,
        Option(help="A greedy regression's loss, or how dilemma scores splits of classes."),
    ] = None,
    split_search: Annotated[
        Literal["exact", "repair", "mip"] | None,
        Option(help="Greedy: repair splits as if there were no rules."),
    ] = None,
    leaf: Annotated[
        Literal["optimal", "medoid"] | None,
        Option(help="Greedy: medoid predicts a training row."),
    ] = None,
    max_features: Annotated[
        str | None,
        Option(metavar="N", help="Greedy: columns to try, their share, sqrt or log2."),
    ] = None,
    n_estimators: Annotated[int | None, Option(metavar="N", help="Forest: trees; 100.")] = None,
    bootstrap: Annotated[bool | None, Option(help="Forest: draw each tree's rows; on.")] = None,
    max_samples: Annotated[
        str | None, Option(metavar="N", help="Forest: rows to draw, or their share.")
    ] = None,
    sample_weight: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of the rows' weights.")
    ] = None,
    class_weight: Annotated[
        list[str] | None, Option(metavar="WEIGHTS", help="'balanced', or such as yes=5,no=1.")
    ] = None,
    cost_matrix: Annotated[
        str | None,
        Option(metavar="COSTS", help="Such as '0,1;5,0': a row for each true class, sorted."),
    ] = None,
    root_split: Annotated[
        str | None,
        Option(metavar="TEST", help="The first split: a column, 'age <= 40' or 'job = a,b'."),
    ] = None,
    increasing: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Predictions never fall as it rises; may be repeated."),
    ] = None,
    decreasing: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Predictions never rise as it rises; may be repeated."),
    ] = None,
    missing_as: Annotated[
        list[str] | None,
        Option(
            metavar="RANK",
            help="Such as income=lowest or debt=highest: where a column's missing values rank in "
            "every split; may be repeated.",
        ),
    ] = None,
    requirements: Annotated[
        list[str] | None,
        Option(
            "--require",
            "--requirements",
            metavar="TEXT",
            help="Such as 'recall >= 0.95' or 'gap(positive_rate) <= 0.05', on the training rows; "
            "also of specificity, precision or accuracy. May be repeated.",
        ),
    ] = None,
    requirement_confidence: Annotated[
        float | None,
        Option(metavar="SHARE", help="Such as 0.9: required rates hold for their Wilson bounds."),
    ] = None,
    maximize: Annotated[
        Literal["f1", "recall", "specificity"] | None,
        Option(help="Make this highest, in place of making errors fewest."),
    ] = None,
    sensitive: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="The rows' groups, for a required gap and --test-size. It is no feature. Repeat "
            "it for combinations.",
        ),
    ] = None,
    categorical_features: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A column of codes to read as text; may be repeated."),
    ] = None,
    ordered: Annotated[
        list[str] | None,
        Option(metavar="LEVELS", help="Such as 'grade=A,B,C', lowest first; may be repeated."),
    ] = None,
    category_splits: Annotated[
        Literal["grouped", "single"] | None,
        Option(help="Over five levels: grouped, the default, also splits off groups of them."),
    ] = None,
    tune: Annotated[
        bool, Option("--tune", help="Pick the penalty, and a depth up to --depth, on folds.")
    ] = False,
    cv: Annotated[int | None, Option(metavar="N", help="Folds for --tune; 5 by default.")] = None,
    scoring: Annotated[
        str | None, Option(metavar="NAME", help="A scikit-learn scorer for --tune.")
    ] = None,
    complexity_costs: Annotated[
        str | None, Option(metavar="LIST", help="Penalties for --tune, such as 0,0.01.")
    ] = None,
    test_size: Annotated[
        float | None, Option(metavar="SHARE", help="Hold rows out, and score on them beside CART.")
    ] = None,
    random_state: Annotated[
        int, Option(metavar="N", min=0, max=2**32 - 1, help="The seed for all that is drawn.")
    ] = 0,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="When to stop; 60 for a proof. inf is never.")
    ] = None,
    max_iterations: Annotated[
        int | None, Option(metavar="N", help="Dilemma: when to stop; 1,000 without a time limit.")
    ] = None,
    priority: Annotated[
        Literal["default", "published", "random"] | None,
        Option(help="Dilemma: which node is revisited next."),
    ] = None,
    depth_weight: Annotated[
        float | None, Option(metavar="WEIGHT", help="Dilemma: the published priority's bias.")
    ] = None,
    exact_depth: Annotated[
        int | None, Option(metavar="N", help="Dilemma: bottom levels to solve exactly, 0 to 3.")
    ] = None,
    max_gap: Annotated[
        float | None, Option(metavar="SHARE", help="Stop once proven this near the optimum.")
    ] = None,
    method: Annotated[
        Literal["interval", "reduced_space", "mip"] | None,
        Option(help="How to prove; the last two are the published methods, and slower."),
    ] = None,
    method_options: Annotated[
        list[str] | None,
        Option(
            metavar="OPTIONS", help="For reduced_space, such as group_size=50,relaxed_bound=false."
        ),
    ] = None,
    cache_size: Annotated[
        float | None, Option(metavar="MB", help="Memory for a proof's solved subsets; 1000.")
    ] = None,
    n_jobs: Annotated[int, Option(metavar="N", help="Threads; -1 for all.")] = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler, such as tcp://host:8786.")
    ] = None,
    checkpoint: Annotated[
        Path | None, Option(metavar="FILE", help="Save the search here, and resume from it.")
    ] = None,
    drop: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="A column to leave out; may be repeated.")
    ] = None,
    use: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Keep one that looks like an identifier; may be repeated."),
    ] = None,
    skip_missing_target: Annotated[
        bool, Option("--skip-missing-target", help="Leave out the rows without a target.")
    ] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Where to save the model.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    verbose: Annotated[
        bool | None, Option(help="Show progress. On by default on a terminal.")
    ] = None,
    separator: shared.Separator = None,
    decimal: shared.Decimal = None,
    no_header: shared.NoHeader = False,
    sheet: shared.Sheet = None,
    date_order: shared.DateOrder = None,
    missing: shared.Missing = None,
    encoding: shared.Encoding = None,
    keep_case: shared.KeepCase = None,
    ignore_case: shared.IgnoreCase = None,
    total_row: shared.TotalRow = None,
) -> None:
    """Prove a tree optimal, improve a deep one, or grow a greedy tree or a forest."""
    flags = SimpleNamespace(**locals())
    from certree.cli.fit import fit_file

    fit_file(flags)


@app.command()
def predict(
    model: shared.Model,
    data: shared.Data,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Where to write them, if not to the screen.")
    ] = None,
    proba: Annotated[bool, Option("--proba", help="Add each class's probability.")] = False,
    leaf: Annotated[bool, Option("--leaf", help="Add the number of the row's leaf.")] = False,
    rule: Annotated[bool, Option("--rule", help="Add the conditions that lead there.")] = False,
    reasons: Annotated[
        bool,
        Option(
            "--reasons",
            help="Add up to three conditions that most raised the value, or the probability of "
            "the positive class.",
        ),
    ] = False,
    keep: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Copy a column, such as an identifier; may be repeated."),
    ] = None,
    separator: shared.Separator = None,
    decimal: shared.Decimal = None,
    no_header: shared.NoHeader = False,
    sheet: shared.Sheet = None,
    date_order: shared.DateOrder = None,
    missing: shared.Missing = None,
    encoding: shared.Encoding = None,
    keep_case: shared.KeepCase = None,
    ignore_case: shared.IgnoreCase = None,
    total_row: shared.TotalRow = None,
    blank_rows: Annotated[
        Literal["keep", "skip"] | None,
        Option(help="Whether blank rows get a prediction. By default, those among the data do."),
    ] = None,
) -> None:
    """Write a prediction for each row, as CSV."""
    flags = SimpleNamespace(**locals())
    from certree.cli.flags import read_options
    from certree.cli.output import check_destination
    from certree.cli.predict import predict_file

    check_destination(out, model, data)
    added = [name for name in ("proba", "leaf", "rule", "reasons") if getattr(flags, name)]
    predict_file(certree.load(model), data, out, read_options(flags), added, keep or [])


@app.command()
def evaluate(
    model: shared.Model,
    data: shared.Data,
    target: shared.KnownTarget = None,
    reward: shared.Reward = None,
    treatment: shared.Treatment = None,
    event: shared.Event = None,
    sensitive: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Also score each of its groups; may be repeated."),
    ] = None,
    sample_weight: shared.Weight = None,
    skip_missing_target: shared.SkipMissingTarget = False,
    out: shared.Page = None,
    as_json: shared.Json = False,
    separator: shared.Separator = None,
    decimal: shared.Decimal = None,
    no_header: shared.NoHeader = False,
    sheet: shared.Sheet = None,
    date_order: shared.DateOrder = None,
    missing: shared.Missing = None,
    encoding: shared.Encoding = None,
    keep_case: shared.KeepCase = None,
    ignore_case: shared.IgnoreCase = None,
    total_row: shared.TotalRow = None,
    blank_rows: Annotated[
        Literal["keep", "skip"] | None,
        Option(help="Whether blank rows count as data. By default, they do not."),
    ] = None,
) -> None:
    """Score a saved model on rows whose targets are known."""
    flags = SimpleNamespace(**locals())
    from certree.cli.evaluate import evaluate_file

    evaluate_file(flags)


@app.command()
def alternatives(
    model: shared.Model,
    data: shared.Data,
    target: shared.KnownTarget = None,
    n: Annotated[int, Option("-n", "--trees", min=1, max=100, help="The most trees to list.")] = 5,
    within: Annotated[
        float | None, Option(min=0, help="Such as 0.02: list only trees within 2% of the best.")
    ] = None,
    n_resamples: Annotated[
        int, Option("--resamples", min=0, max=10_000, help="How often to draw the rows again.")
    ] = 20,
    random_state: Annotated[
        int, Option(metavar="N", min=0, max=2**32 - 1, help="The seed for those draws.")
    ] = 0,
    sensitive: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="The groups of a required gap.")
    ] = None,
    ordered: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=A,B", help="An order whose levels the model did not keep."),
    ] = None,
    sample_weight: shared.Weight = None,
    skip_missing_target: shared.SkipMissingTarget = False,
    time_limit: Annotated[
        float | None,
        Option(metavar="SECONDS", help="For all the searches; by default, the model's."),
    ] = None,
    n_jobs: Annotated[
        int | None, Option(metavar="N", help="Threads; by default, the model's.")
    ] = None,
    verbose: Annotated[
        bool | None, Option(help="Show progress. On by default on a terminal.")
    ] = None,
    out: shared.Page = None,
    save_to: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write the models, as tree-1.json and so on.")
    ] = None,
    as_json: shared.Json = False,
    separator: shared.Separator = None,
    decimal: shared.Decimal = None,
    no_header: shared.NoHeader = False,
    sheet: shared.Sheet = None,
    date_order: shared.DateOrder = None,
    missing: shared.Missing = None,
    encoding: shared.Encoding = None,
    keep_case: shared.KeepCase = None,
    ignore_case: shared.IgnoreCase = None,
    total_row: shared.TotalRow = None,
) -> None:
    """Show the other good trees, each column's price, and how stable the tree is."""
    flags = SimpleNamespace(**locals())
    from certree.cli.alternatives import compare_file

    compare_file(flags)


@app.command()
def show(model: shared.Model) -> None:
    """Print a saved model as fit did."""
    from certree.cli.report import describe

    print(describe(certree.load(model)))


@app.command()
def export(
    model: shared.Model,
    to: Annotated[
        Literal["sql", "python", "dot", "svg", "png", "pdf", "html", "onnx"] | None,
        Option("--format", help="By default, what the name of --out suggests."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Where to write it, if not to the screen.")
    ] = None,
    depth: Annotated[
        int | None,
        Option("--depth", "--max-depth", metavar="N", min=1, help="The levels that are drawn."),
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="The heading of the page.")] = None,
    output: Annotated[
        Literal["prediction", "leaf", "proba"] | None,
        Option(help="What the SQL gives; by default the prediction."),
    ] = None,
    dialect: Annotated[
        Literal["standard", "postgresql", "sqlite", "duckdb", "mysql"] | None,
        Option(help="The engine that will run the SQL; mysql is also for MariaDB."),
    ] = None,
) -> None:
    """Write a saved model as a page, a picture, SQL, Python or ONNX."""
    from certree.cli.export import choose_format, export_model
    from certree.cli.output import check_destination

    check_destination(out, model)
    options = {"max_depth": depth, "title": title, "output": output, "dialect": dialect}
    given = {name: value for name, value in options.items() if value is not None}
    chosen = choose_format(to, out, given)
    export_model(certree.load(model), chosen, out, given)


def _fail(message: str) -> int:
    from certree.cli.output import note

    note(f"error: {message}")
    return _BAD_INPUT


def main() -> int:
    """Returns the exit code; Typer makes it 130 after Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.formatwarning = lambda message, *_, **__: f"certree: warning: {message}\n"
            return app(sys.argv[1:] or ["--help"], "certree", standalone_mode=False) or 0
    except typer.TyperException as error:
        return _fail(error.format_message())
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        return _fail("the input is too large for the memory at hand")
    except (ValueError, ImportError, certree.SolverError) as error:
        return _fail(str(error))
