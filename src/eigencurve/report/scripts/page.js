// The picked curve, the list of outliers, and putting the page together.

const FIRST_LISTED = 100;
const listing = numbers.parts.outliers?.listing ?? {};

function statusOf(row, isAmongOutliers) {
  const at = listing.places?.indexOf(row) ?? -1;
  const absent = heldRows.has(row) ? "" : "To keep the file small, this page does not hold its values. Pick a darker point.";
  if (at < 0) return isAmongOutliers && listing.ids ? `Not flagged. Pick a flagged one to see where it is unusual. ${absent}` : absent;
  const verdict = listing.extremity[at] > 1 ? "Flagged" : "Not flagged";
  const note = listing.notes[at] && ` (${listing.notes[at]})`;
  return `${verdict}${note}: ${listing.extremity[at].toFixed(2)} times its limit. It differs most at ${listing.worst[at]}. ${absent}`;
}

function showPicked(panel, charts) {
  watch(["pick", "less"], () => {
    const { noun } = numbers;
    $(".name", panel).textContent = `${noun[0].toUpperCase()}${noun.slice(1)} ${ids[state.pick]}`;
    $(".status", panel).textContent = statusOf(state.pick, panel.closest("#outliers"));
    let next = 0;
    for (const chart of charts) {
      const position = chart.rows.indexOf(state.pick);
      const options = { imagesLess: Boolean(state.less), linesLess: Boolean(state.less), height: charts.length + chart.panes.length > 2 ? 220 : 330 };
      if (position >= 0) next = drawChart($(".charts", panel), next, chart, layersAt(chart, position), options);
    }
    $$("figure", panel).slice(next).forEach((figure) => (figure.hidden = true));
  });
}

function showListing(section) {
  const [body, more] = [$(".listing tbody", section), $(".more", section)];
  const total = listing.ids.length;
  const extend = (count) => {
    for (let at = body.children.length; at < Math.min(count, total); at++) {
      const row = element("tr", body);
      const [name, place] = [element("td", row), listing.places[at]];
      if (heldRows.has(place)) element("button", name, { textContent: listing.ids[at], onclick: () => reveal(row, place) });
      else name.textContent = listing.ids[at];
      for (const textContent of [listing.extremity[at].toFixed(2), listing.worst[at], listing.notes[at]]) element("td", row, { textContent });
    }
    Object.assign(more, { hidden: count >= total, textContent: `List all ${total.toLocaleString("en")}` });
  };
  extend(total > 2 * FIRST_LISTED ? FIRST_LISTED : total);
  more.onclick = () => extend(total);
  watch(["pick"], () => [...body.children].forEach((row, at) => (row.ariaCurrent = listing.places[at] === state.pick)));
}

function showPart(section, part) {
  part.drawings.reduce((next, chart) => drawChart($(".wide > .charts", section), next, chart, layersAt(chart)), 0);
  part.plots.forEach((plot, at) => showPoints($(".plots", section), at, [], () => ({ ...plot, hasNoLegend: at > 0 })));
  if (part.plots.length) showPicked($(".picked", section), [...numbers.picked, ...part.with_picked]);
  if (part.listing.ids) showListing(section);
}

const scoreNames = numbers.scores.map((axis) => axis.label);
offer($("#across"), scoreNames, "across", 0);
offer($("#up"), scoreNames, "up", 1);
offer($("#colour"), [...numbers.colourings.map((by) => by.name), "nothing"], "colour", 0);
offer($("#pick"), ids, "pick", numbers.picked[0].rows[0]);
// A picture is known by its values, and a field by its departure from the mean.
const pictured = numbers.modes.panes.filter((pane) => pane.form === "image");
bind($("#less"), "less", pictured.length ? !pictured.some((pane) => pane.downward) : isHiddenByMean(0));

$$(".mode").forEach(showMode);
if ($("#mean")) showMean($("#mean"));
showScree();
showPoints($("#scores .plots"), 0, ["across", "up"], scoresPlot);
showPicked($("#scores .picked"), numbers.picked);
for (const [name, part] of Object.entries(numbers.parts)) showPart($(`#${name}`), part);
refit();
