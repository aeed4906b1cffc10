// Plots with a point for each curve. A click on one picks that curve everywhere.

const { ids } = numbers;
const everyRow = range(ids.length);
const heldRows = new Set(numbers.picked[0].rows);
// On a logarithmic axis, smaller multiples of a limit are drawn at this one.
const LEAST_RATIO = 0.05;

function pointsTrace(rows, [x, y], marker, name, describe) {
  const size = ids.length > 500 ? 5 : 8;
  return {
    mode: "markers",
    name,
    piece: "points",
    x: rows.map((row) => x[row]),
    y: rows.map((row) => y[row]),
    customdata: rows,
    hovertext: rows.map(describe),
    hoverinfo: "text",
    marker: { size, opacity: heldRows.size < ids.length ? rows.map((row) => (heldRows.has(row) ? 0.9 : 0.25)) : 0.8, ...marker },
  };
}

function colouredTraces(places, by, describe) {
  const where = (test) => everyRow.filter((row) => Number.isFinite(places.known[row]) && test(row));
  if (!by) return [pointsTrace(where(() => true), places, { color: BLUE }, "", describe)];
  const missing = { color: GREY, symbol: "circle-open" };
  const prefix = by.name ? `${by.name}: ` : "";
  const saying = (text) => (row) => `${describe(row)}<br>${wrapped(prefix + text(row), 40)}`;
  if (by.levels) {
    return by.levels.map((level, code) => {
      const marker = level === "(missing)" ? missing : { color: colourOf(code), symbol: SYMBOLS[code % SYMBOLS.length] };
      const name = `${level} (n = ${by.counts[code].toLocaleString("en")})`;
      return pointsTrace(where((row) => by.values[row] === code), places, marker, name, saying(() => level));
    }).filter((trace) => trace.x.length);
  }
  const [known, unknown] = [true, false].map((wanted) => where((row) => Number.isFinite(by.values[row]) === wanted));
  const colorbar = { title: { text: wrapped(by.name, 30), side: "right" }, thickness: 12 };
  const marker = { color: known.map((row) => by.values[row]), colorscale: "Viridis", colorbar };
  const span = width(extent([by.values]));
  const text = saying((row) => datum(by.values[row], span));
  const traces = [pointsTrace(known, places, marker, "", text), pointsTrace(unknown, places, missing, `${by.name} is missing (n = ${unknown.length})`, text)];
  return traces.filter((trace) => trace.x.length);
}

// An axis with a limit always shows it.
function pointsSide(axis) {
  if (axis.names) return { ...gridSide(axis), range: [-0.5, axis.names.length - 0.5], zeroline: false };
  if (!axis.limit) return axis.unit === "number" ? side(axis.label) : gridSide(axis);
  const most = Math.max(magnitude([axis.values]), axis.limit);
  if (!axis.log) return side(axis.label, { range: [0, 1.1 * most] });
  const least = Math.max(extent([axis.values])[0], LEAST_RATIO);
  const tickvals = range(12).flatMap((power) => (most > 300 ? [1] : [1, 3]).map((digit) => (digit * 10 ** power) / 10));
  return side(axis.label, { type: "log", tickvals, range: [0.8 * Math.min(least, axis.limit), 1.4 * most].map(Math.log10) });
}

function guides({ x, y, diagonal, threshold }) {
  const line = { color: GREY, width: 1.2, dash: "dash" };
  const label = { text: "limit", font: { size: 11, color: "#555" }, textposition: "end", textangle: 0 };
  const shapes = [];
  if (x.limit) shapes.push({ type: "line", line, label: { ...label, textposition: "start", xanchor: "left", yanchor: "bottom" }, yref: "paper", y0: 0, y1: 1, x0: x.limit, x1: x.limit });
  if (y.limit) shapes.push({ type: "line", line, label: { ...label, xanchor: "right", yanchor: "bottom" }, xref: "paper", x0: 0, x1: 1, y0: y.limit, y1: y.limit });
  const [low, high] = extent([x.values]);
  if (diagonal) shapes.push({ type: "line", line, x0: low, y0: low, x1: high, y1: high });
  if (threshold) shapes.push({ type: "line", line, yref: "paper", y0: 0, y1: 1, x0: threshold, x1: threshold });
  return shapes;
}

function drawPoints(figure, plot) {
  const { x, y } = plot;
  const by = plot.by ?? numbers.colourings[state.colour];
  const drawn = (axis) => placed(axis, axis.values.map((value, row) => (axis.log ? Math.max(value, LEAST_RATIO) : value + (axis.jitter?.[row] ?? 0))));
  const places = Object.assign([drawn(x), drawn(y)], { known: x.values.map((value, row) => value + y.values[row]) });
  const spans = [x, y].map((axis) => width(extent([axis.values])));
  const value = (axis, row, span) => (axis.unit === "number" && !axis.names ? (axis.exact ? datum : rounded)(axis.values[row], span) : placeText(axis, axis.values[row]));
  const describe = (row) => [`<b>${wrapped(ids[row], 40)}</b>`, ...[x, y].map((axis, at) => wrapped(`${axis.label}: ${value(axis, row, spans[at])}`, 50))].join("<br>");
  const traces = colouredTraces(places, by, describe);
  const overlay = (rows, marker, name) => ({ ...pointsTrace(rows, places, { opacity: 1, ...marker }, name, () => ""), hoverinfo: "skip" });
  if (plot.joined) {
    const inOrder = [...everyRow].sort((a, b) => x.values[a] - x.values[b]);
    traces.forEach((trace) => (trace.marker.size = ids.length > 100 ? 4 : 7));
    traces.unshift({ ...overlay(inOrder, {}, ""), mode: "lines", line: { color: "#bbb", width: 1 }, piece: "line" });
  }
  if (numbers.leftOut.length) traces.push(overlay([...numbers.leftOut], { symbol: "x-thin", size: 9, line: { color: INK, width: 1.2 } }, "left out of the fit"));
  traces.push({ ...overlay([state.pick], { size: 16, symbol: "circle-open", color: INK, line: { width: 2 } }, ""), piece: "ring" });
  if (plot.hasNoLegend) traces.forEach((trace) => (trace.showlegend = false));
  const title = by?.name && by.levels && !plot.hasNoLegend ? `Coloured by ${by.name}` : "";
  const layout = { xaxis: pointsSide(x), yaxis: pointsSide(y), shapes: guides(plot), annotations: plot.annotations ?? [] };
  draw(figure, () => ({ traces, ...layout, title, note: plot.note, view: `${x.label} ${y.label}`, height: plot.short ? 180 : 370 }));
}

// `plot` gives the plot as the state now has it.
function showPoints(parent, at, keys, plot) {
  const figure = figureIn(parent, at);
  figure.onPoint = (row) => reveal(figure, row);
  watch(["pick", "colour", ...keys], () => drawPoints(figure, plot()));
}

function reveal(source, row) {
  choose("pick", row);
  const panel = $(".picked", source.closest("section"));
  const { top } = panel.getBoundingClientRect();
  if (top < 0 || top > innerHeight - HEIGHT) panel.scrollIntoView({ behavior: "smooth", block: panel.offsetHeight > innerHeight ? "start" : "nearest" });
}

// The variables with the longest arrows in this plane, stretched to the size of the cloud.
function biplot(x, y) {
  const { names, loadings, most, total } = numbers.arrows;
  const [u, v] = [loadings[state.across], loadings[state.up]];
  if (!(u && v)) return {};
  const longest = range(names.length).sort((a, b) => Math.hypot(u[b], v[b]) - Math.hypot(u[a], v[a])).slice(0, most);
  const stretch = 0.8 * Math.min(magnitude([x.values]) / magnitude([u]), magnitude([y.values]) / magnitude([v]));
  const [tipsX, tipsY] = [u, v].map((own) => longest.map((at) => stretch * own[at]));
  const arrows = longest.map((_, at) => ({ x: tipsX[at], y: tipsY[at], ax: 0, ay: 0, axref: "x", ayref: "y", arrowhead: 2, arrowwidth: 1.2, arrowcolor: "#555", text: "" }));
  // Labels on one side are kept a line apart, from the top down.
  const gap = (14 / 320) * width(extent([y.values, tipsY]));
  const lowest = {};
  const labels = range(longest.length).sort((a, b) => tipsY[b] - tipsY[a]).map((at) => {
    const [xanchor, name] = [tipsX[at] < 0 ? "right" : "left", names[longest[at]]];
    const half = (gap * textLines(name, 18).length) / 2;
    const height = Math.min(tipsY[at], (lowest[xanchor] ?? Infinity) - half);
    lowest[xanchor] = height - half;
    return { x: tipsX[at], y: height, xanchor, text: wrapped(name, 18), showarrow: false, font: { size: 11 }, bgcolor: "rgba(255,255,255,0.7)", borderpad: 0 };
  });
  return { annotations: [...arrows, ...labels], note: total > most ? `Arrows for ${most} of ${total.toLocaleString("en")} variables.` : "" };
}

function scoresPlot() {
  const [x, y] = [state.across, state.up].map((at) => numbers.scores[at]);
  return { x, y, ...(numbers.arrows && biplot(x, y)) };
}
