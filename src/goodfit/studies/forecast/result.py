"""The result of `forecast`."""

from collections.abc import Mapping
from typing import Any

from goodfit.show.page import Chart, Page
from goodfit.show.result import Result
from goodfit.studies.forecast.outlook import Outlook
from goodfit.studies.forecast.page import chart, describe


class Forecast(Outlook, Result):
    """The error to expect at any number of rows. The manual's page "Why" lists its attributes."""

    def chart(self) -> Chart:
        return chart(self)

    def page(self, pictures: bool = True) -> Page:
        return describe(self)

    def _fields(self) -> Mapping[str, Any]:
        names = ["rows", "rows_now", "loss", "error", "error_now", "ratio", "gain_so_far"]
        names += ["helps", "signal", "caveat"]
        tables = {"curve": self.curve, "best_settings": self.best_settings}
        return {name: getattr(self, name) for name in names} | {
            name: None if table is None else table.reset_index().to_dict("records")
            for name, table in tables.items()
        }
