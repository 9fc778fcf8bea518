"""The report's section on budgets."""

from edgelark.analysis.drawing.page import Section, Table
from edgelark.analysis.formatting import counted, number, percent, quantity
from edgelark.analysis.run.data import RunData

_COLUMNS = {
    "power": ["power_budget_w", "power_used_w"],
    "money": ["money_budget_per_s", "money_used_per_s"],
}
_HEADER = ["Group", "Budget", "Mean limit", "Mean use", "Share used", "Highest share"]


def budget_section(run: RunData) -> Section | None:
    if (excess := run.summary.get("budget_excess")) is None:
        return None
    each = run.devices["budget_excess"].dropna()
    text = f"Of {counted(len(each), 'device')} with a budget, "
    if over := int((each > 0).sum()):
        text += f"{over:,} overspent. The mean excess of all is {percent(excess)}."
    else:
        text += "none overspent."
    rows = []
    for group, devices in run.devices.groupby("group", sort=False, observed=True):
        for name, columns in _COLUMNS.items():
            if len(known := devices[columns].dropna()):
                limits, used = (known[column] for column in columns)
                means = [_rate(name, rates.mean()) for rates in (limits, used)]
                shares = used / limits
                rows.append(
                    [str(group), name, *means, percent(shares.mean()), percent(shares.max())]
                )
    return Section("Budgets", [text, Table(_HEADER, rows, "", 2)])


def _rate(name: str, value: float) -> str:
    return quantity(value, "W") if name == "power" else f"{number(value)} /s"
