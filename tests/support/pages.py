"""Reading a report in a browser, and samples for it."""

import datetime

import numpy as np

import eigencurve as ec

IS_DRAWN = "waiting.size === 0"
HOURS = [datetime.time(hour) for hour in range(24)]


def plots(page, within):
    page.wait_for_function(IS_DRAWN)
    return page.locator(f"{within} figure:not([hidden]) .plot")


def traces(page, within, position=0):
    """What a plot draws, by the names in its legend. Bands are named "band"."""
    script = "plot => plot.data.map(t => ({...t, name: t.fill ? 'band' : t.name}))"
    found = plots(page, within).nth(position).evaluate(script)
    return {trace["name"].replace("<br>", ""): trace for trace in found}


def layout(page, within, position=0):
    return plots(page, within).nth(position).evaluate("plot => plot.layout")


def texts(page, selector):
    page.wait_for_function(IS_DRAWN)
    return page.locator(selector).all_text_contents()


def centre_of(page, point):
    page.wait_for_function(IS_DRAWN)
    point.evaluate("point => point.closest('figure').scrollIntoView({block: 'center'})")
    box = point.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def click(page, point):
    """As a hand does: Plotly finds the point when the mouse comes to rest on it."""
    page.mouse.move(*centre_of(page, point))
    page.wait_for_selector(".hovertext")
    page.mouse.down()
    page.mouse.up()


def wait_for_name(page, name):
    page.wait_for_function("name => $('#scores .name').textContent === name", arg=name)


def children():
    age, heights, meta = ec.datasets.load_growth()
    axis = ec.Axis.of(age, "age (years)")
    return ec.Curves(heights, axis, meta["id"].rename("child"), meta, value_label="height (cm)")


def evenings(count=40):
    """Days from 1 March 2024, over the change of the clocks in New York, with a peak at 19:00."""
    generator = np.random.default_rng(0)
    load = generator.uniform(1, 3, (count, 1)) * np.exp(-np.square(np.arange(24) - 19) / 4)
    load += generator.normal(0, 0.02, load.shape)
    return ec.Curves(load, HOURS, np.datetime64("2024-03-01") + np.arange(count))
