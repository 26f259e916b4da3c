"""Numbers and names as they appear in sentences and tables."""

from math import floor, isfinite, log10

_TITLES = {
    "roc_auc": "ROC AUC",
    "f1": "F1",
    "mcc": "MCC",
    "npv": "NPV",
    "brier": "Brier score",
    "r2": "R²",
    "adjusted_r2": "adjusted R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "mse": "MSE",
    "mape": "MAPE",
}


def title(metric: str) -> str:
    """A metric's name in running text."""
    return _TITLES.get(metric, metric.replace("_", " ").replace("f1 ", "F1 "))


def number(value: float | None, step: float = 0.0) -> str:
    """About three significant digits, or more if a difference of `step` must show."""
    if value is None or not isfinite(value):
        return "n/a"
    size = abs(value)
    if size and not 1e-4 <= size < 1e12:
        return f"{value:.2e}"
    decimals = 3 if size == 0 or 0.01 <= size < 1 else max(0, 2 - floor(log10(size)))
    if step > 0:
        decimals = max(decimals, min(decimals + 3, -floor(log10(step))))
    if 0 < 1 - size < 5e-4:  # Nearly perfect must not read as perfect.
        decimals = max(decimals, min(8, -floor(log10(1 - size))))
    return f"{value:z,.{decimals}f}"


def amount(value: float) -> str:
    """A count, or a sum of weights."""
    return f"{value:,.0f}" if float(value).is_integer() else number(value)


def percent(share: float) -> str:
    """`12%`, `3.5%`, `0.17%` or `99.95%`."""
    edge = 100 * min(abs(share), abs(1 - share))
    decimals = 0 if edge >= 10 or edge < 1e-9 else min(6, 1 - floor(log10(edge)))
    text = f"{100 * share:.{decimals}f}"
    return (text.rstrip("0").rstrip(".") if decimals else text) + "%"
