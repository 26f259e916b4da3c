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


def number(value: float | None, step: float = 0.0, like: float = 0.0) -> str:
    """About three significant digits of the value, or of `like` if that is larger.

    There are more if a difference of `step` must show.
    """
    if value is None or not isfinite(value):
        return "n/a"
    size, scale = abs(value), max(abs(value), like)
    if scale and not 1e-4 <= scale < 1e12:
        return f"{value:.2e}" if value else "0"
    decimals = 3 if scale == 0 or 0.01 <= scale <= 1 else max(0, 2 - floor(log10(scale)))
    if step > 0:
        decimals = max(decimals, min(decimals + 3, -floor(log10(step))))
    if 0 < 1 - size < 5e-4:  # Nearly perfect must not read as perfect.
        decimals = max(decimals, min(8, -floor(log10(1 - size))))
    return f"{value:z,.{decimals}f}"


def amount(value: float) -> str:
    """A count, or a sum of weights."""
    return f"{value:,.0f}" if float(value).is_integer() else number(value)


def roughly(count: float) -> str:
    """A count to two significant digits."""
    return f"{float(f'{count:.2g}'):,.0f}"


def percent(share: float) -> str:
    """`12%`, `3.5%`, `0.17%` or `99.95%`."""
    edge = 100 * min(abs(share), abs(1 - share))
    decimals = 0 if edge >= 10 or edge < 1e-9 else min(6, 1 - floor(log10(edge)))
    text = f"{100 * share:.{decimals}f}"
    return (text.rstrip("0").rstrip(".") if decimals else text) + "%"


def p_value(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"
