"""Thresholds that a published run can cross. An alert does not block the gate; it makes the exit status 1."""

from datetime import datetime

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.database.base import Database
from wholesum.database.quoting import quote_literal
from wholesum.fire.records import LoadResult

# Among fewer cases than this, one correction is a large share.
MIN_MONITORED_SUM = 50


def find_alerts(home: Home, database: Database, result: LoadResult, check_age: bool) -> list[WholesumError]:
    """Return the thresholds that the slices in `result` exceed. `check_age` also checks their update time."""
    balances = {slice_.slice_id: slice_.balance for slice_ in result.slices if slice_.balance}
    if not balances:
        return []
    slice_ids = ", ".join(map(quote_literal, balances))
    alerts = []

    def add_alert(code: str, message: str, setting: str, advice: str) -> None:
        alerts.append(WholesumError(code, message, f"{advice}, or change {setting} under [fire] in settings.toml."))

    threshold = home.settings.fire.alert_unmapped_share
    for balance in balances.values():
        share = balance.unmapped / ((balance.published + balance.unmapped) or 1)
        if share > threshold:
            message = f"{share:.1%} of {balance.subject} is unmapped; the threshold is {threshold:.1%}."
            add_alert("ALERT-UNMAPPED", message, "alert_unmapped_share", "Run `wholesum fire suggest`")

    threshold = home.settings.fire.alert_drop_share
    for slice_id, old_sum, new_sum in database.fetch_all(
        "select slice_id, sum(old_value), coalesce(sum(new_value), 0) from fire_data.ledger_events"
        f" where slice_id in ({slice_ids})"
        f" and run_id = {quote_literal(None if result.is_repeat else result.run_id)}"
        f" group by slice_id having sum(old_value) >= {MIN_MONITORED_SUM} order by slice_id"
    ):
        if (old_sum - new_sum) / old_sum > threshold:
            message = f"{balances[slice_id].subject} fell from {float(old_sum):.15g} to {float(new_sum):.15g}."
            advice = f"It is published. If it is wrong, run `wholesum fire undo {result.run_id}`"
            add_alert("ALERT-DROP", message, "alert_drop_share", advice)

    if check_age:
        threshold = home.settings.fire.alert_stale_days
        last_update = database.fetch_scalar(
            f"select max(as_of) from intermediate.int_fire__slices where slice_id in ({slice_ids})"
        )
        if (age_days := (datetime.utcnow() - last_update).days) > threshold:
            message = f"{result.source_id} was last updated {age_days} days ago; the threshold is {threshold}."
            add_alert("ALERT-STALE", message, "alert_stale_days", "See whether the publisher has moved the table")
    return alerts
