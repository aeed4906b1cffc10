"""The next curves of a series."""

from eigencurve.forecasting.curves import Backtest, Forecast, forecast

__all__ = ["Backtest", "Forecast", "forecast"]
