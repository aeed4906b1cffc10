"use strict";
const $ = (id) => document.getElementById(id);
const numbers = JSON.parse($("numbers").textContent);
const { parts, subjects } = numbers;
const PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"];
const [BLUE, RED] = PALETTE;
const SYMBOLS = ["circle", "square", "triangle-up", "diamond", "triangle-down"];

// Plotly reads some tags in labels, so users' text is escaped.
const plain = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
const range = (count) => [...Array(count).keys()];

// The function at an index of a packed array; see packing.py.
function unpack(packed, ...index) {
  packed.codes ??= new Uint16Array(Uint8Array.from(atob(packed.data), (c) => c.charCodeAt(0)).buffer);
  const size = packed.shape.at(-1);
  const start = size * index.reduce((at, position, axis) => at * packed.shape[axis] + position, 0);
  const codes = packed.codes.subarray(start, start + size);
  return Array.from(codes, (code) => (code === 65535 ? NaN : packed.low + packed.step * code));
}

function limits(packed, margin = 0) {
  const span = 65534 * packed.step;
  return [packed.low - margin * span, packed.low + (1 + margin) * span];
}

function side(label, extra = {}) {
  return { title: { text: plain(label), standoff: 8 }, automargin: true, gridcolor: "#eee", zerolinecolor: "#ccc", ...extra };
}

function gridSide({ label, unit }) {
  const type = { name: "category", number: "linear", date: "date", clock: "date" }[unit];
  return side(label, { type, tickformat: unit === "clock" ? "%H:%M" : undefined });
}

const places = (axis) => (axis.unit === "name" ? axis.at.map(plain) : axis.at);

function draw(element, traces, layout) {
  const base = {
    margin: { l: 10, r: 10, t: 10, b: 10 },
    font: { family: "system-ui, sans-serif", size: 12 },
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
    hovermode: "closest",
    showlegend: false,
  };
  return Plotly.react(element, traces, { ...base, ...layout }, { responsive: true, displayModeBar: false });
}

function panel(parent, at) {
  while (parent.children.length <= at) parent.appendChild(document.createElement("div")).className = "plot";
  return parent.children[at];
}

// No line or image crosses a hole in the domain: blanks go in where it breaks the axis.
function withBlanks({ breaks }, values, blanks = () => [null]) {
  return Array.from(values).flatMap((value, at) => (breaks.includes(at) ? [...blanks(at), value] : [value]));
}

function line(part, y, color, extra = {}) {
  const mode = part.axes[0].unit === "name" ? "lines+markers" : "lines";
  const [axis] = part.axes;
  return { x: withBlanks(axis, places(axis)), y: withBlanks(axis, y), mode, name: "", ...extra, line: { color, width: 2, ...extra.line } };
}

function band(part, lower, upper) {
  const edge = { mode: "lines", line: { width: 0 }, hoverinfo: "skip", showlegend: false };
  const fill = { fill: "tonexty", fillcolor: "rgba(110,110,110,0.22)" };
  const { breaks, at } = part.axes[0];
  return [0, ...breaks].flatMap((start, piece) => {
    const cut = (values) => Array.from(values).slice(start, breaks[piece]);
    const own = { axes: [{ ...part.axes[0], at: cut(at), breaks: [] }] };
    return [line(own, cut(lower), BLUE, edge), line(own, cut(upper), BLUE, { ...edge, ...fill })];
  });
}

function drawLines(element, part, traces, layout = {}) {
  draw(element, traces, { xaxis: gridSide(part.axes[0]), yaxis: side(part.label), ...layout });
}

// An image gets a blank cell just inside each end of a hole.
function cellPlaces(axis) {
  const at = places(axis);
  const inside = (b) => [2 * at[b - 1] - at[b - 2], 2 * at[b] - at[b + 1]];
  return withBlanks(axis, at, inside);
}

function drawImage(element, part, values, [zmin, zmax], title = part.label) {
  const [rows, columns] = part.axes;
  const z = rows.at.map((_, row) => values.slice(row * columns.at.length, (row + 1) * columns.at.length));
  const colorbar = { title: { text: plain(title), side: "right" }, thickness: 12 };
  const blanked = withBlanks(rows, z.map((row) => withBlanks(columns, row, () => [null, null])), () => [[], []]);
  const trace = { type: "heatmap", x: cellPlaces(columns), y: cellPlaces(rows), z: blanked, zmin, zmax, colorscale: "Viridis", colorbar, name: "" };
  draw(element, [trace], { xaxis: gridSide(columns), yaxis: gridSide(rows) });
}

function showScree() {
  const { shares, shareLimits } = numbers;
  const x = shares.map((_, k) => k + 1);
  const bars = { type: "bar", x, y: shares, name: "each mode", marker: { color: BLUE } };
  if (shareLimits) {
    const [arrayminus, array] = shareLimits.map((ends) => ends.map((end, k) => Math.abs(end - shares[k])));
    bars.error_y = { array, arrayminus, color: "#222" };
  }
  let sum = 0;
  const total = { x, y: shares.map((share) => (sum += share)), name: "cumulative", line: { color: RED } };
  const yaxis = side("share of variance", { tickformat: ".0%", hoverformat: ".3p", range: [0, 1.04] });
  draw($("scree"), [bars, total], { xaxis: side("mode", { dtick: 1 }), yaxis, showlegend: true });
}

// Layer 0 is the mode itself; layers 1 and 2, if present, are its band.
function modeAt(packed, layer, k, alpha) {
  const { alphas } = numbers.modes;
  const position = (alpha - alphas[0]) / (alphas[1] - alphas[0]);
  const left = Math.min(Math.floor(position), alphas.length - 2);
  const after = unpack(packed, layer, k, left + 1);
  return unpack(packed, layer, k, left).map((value, j) => value + (position - left) * (after[j] - value));
}

function showMode(card, k) {
  const alpha = card.querySelector("input").valueAsNumber;
  card.querySelector("output").textContent = `${alpha < 0 ? "−" : "+"}${Math.abs(alpha).toFixed(1)} SD`;
  parts.forEach((part, p) => {
    const packed = numbers.modes.layers[p];
    const element = panel(card.querySelector(".plots"), p);
    const at = (value, layer = 0) => modeAt(packed, layer, k, value);
    if (part.axes.length > 1) return drawImage(element, part, at(alpha), limits(packed));
    const dotted = { line: { width: 1, dash: "dot" }, hoverinfo: "skip" };
    const traces = [
      ...(packed.shape[0] > 1 ? band(part, at(alpha, 1), at(alpha, 2)) : []),
      line(part, at(-2), BLUE, dotted),
      line(part, at(2), RED, dotted),
      line(part, at(0), "#222", { name: "mean", line: { width: 1.2 } }),
      line(part, at(alpha), alpha < 0 ? BLUE : RED, { line: { width: 2.5 } }),
    ];
    drawLines(element, part, traces, { yaxis: side(part.label, { range: limits(packed, 0.02) }) });
  });
}

function points(rows, x, y, marker, name = "") {
  return {
    mode: "markers",
    name,
    x: rows.map((row) => x[row]),
    y: rows.map((row) => y[row]),
    customdata: rows,
    text: rows.map((row) => plain(subjects.ids[row])),
    hoverinfo: "text",
    marker: { size: subjects.ids.length > 500 ? 5 : 9, opacity: 0.8, ...marker },
  };
}

const ring = (x, y) => ({
  ...points([Number($("curve").value)], x, y, { size: 16, symbol: "circle-open", color: "#222", line: { width: 2 } }),
  showlegend: false,
  hoverinfo: "skip",
});

function showScores() {
  const all = range(subjects.ids.length);
  const [x, y] = ["across", "up"].map((id) => subjects.scores[$(id).value] ?? all);
  const by = numbers.colourings[$("colour").value];
  let traces = [points(all, x, y, { color: BLUE })];
  if (by?.levels) {
    traces = by.levels.map((level, code) => {
      const marker = { color: PALETTE[code % PALETTE.length], symbol: SYMBOLS[code % SYMBOLS.length] };
      return points(all.filter((row) => by.codes[row] === code), x, y, marker, plain(level));
    });
  } else if (by) {
    const colorbar = { title: { text: plain(by.name), side: "right" }, thickness: 12 };
    traces = [points(all, x, y, { color: unpack(by.numbers), colorscale: "Viridis", colorbar })];
  }
  const [xaxis, yaxis] = ["across", "up"].map((id) => side($(id).selectedOptions[0].text));
  return draw($("scores"), [...traces, ring(x, y)], { xaxis, yaxis, showlegend: Boolean(by?.levels) });
}

function outlierTraces(x, y) {
  const { flagged, group } = numbers.outliers;
  const where = (test) => range(flagged.length).filter(test);
  const groups = range(Math.max(...group)).map((at) => {
    const marker = { color: PALETTE[at + 2], symbol: "square" };
    return points(where((row) => group[row] === at + 1), x, y, marker, `group ${at + 1}`);
  });
  return [
    points(where((row) => !flagged[row]), x, y, { color: BLUE }, "usual"),
    points(where((row) => flagged[row] && !group[row]), x, y, { color: RED, symbol: "diamond" }, "flagged"),
    ...groups,
    ring(x, y),
  ];
}

function showOutliers() {
  const { distance, residual, rows } = numbers.outliers;
  const style = { type: "line", line: { color: "#8a8a8a", width: 1, dash: "dash" } };
  const level = { ...style, xref: "paper", x0: 0, x1: 1, y0: 1, y1: 1 };
  const upright = { ...style, yref: "paper", y0: 0, y1: 1, x0: 1, x1: 1 };
  const fromZero = (label) => side(label, { rangemode: "tozero" });
  const extremity = distance.map((value, row) => Math.max(value, residual[row]));
  draw($("control"), outlierTraces(rows, extremity), { xaxis: side("row"), yaxis: fromZero("the larger / limit"), shapes: [level] });
  const [xaxis, yaxis] = ["distance / limit", "residual / limit"].map(fromZero);
  return draw($("outliers"), outlierTraces(distance, residual), { xaxis, yaxis, shapes: [level, upright], showlegend: true });
}

function observedTrace(part, p, row) {
  const style = { name: "observed", mode: "markers", marker: { color: "#222", size: 7 } };
  if (!subjects.visits) {
    const dense = part.size > 60 ? { mode: "lines", line: { width: 1 } } : {};
    return line(part, unpack(subjects.observed[p], row), "#222", { ...style, ...dense });
  }
  const { starts, times, values } = subjects.visits;
  const [x, y] = [times, values].map((packed) => unpack(packed).slice(starts[row], starts[row + 1]));
  return { x, y, ...style };
}

function pick(row) {
  $("curve").value = row;
  $("picked-name").textContent = subjects.ids[row];
  let next = 0;
  parts.forEach((part, p) => {
    const rebuilt = unpack(subjects.rebuilt[p], row);
    const element = () => panel($("picked"), next++);
    if (part.axes.length > 1) {
      const scale = limits(subjects.observed[p]);
      drawImage(element(), part, unpack(subjects.observed[p], row), scale, "observed");
      return drawImage(element(), part, rebuilt, scale, "reconstruction");
    }
    const traces = [observedTrace(part, p, row), line(part, rebuilt, RED, { name: "reconstruction" })];
    if (numbers.showsData) return drawLines(element(), part, traces, { showlegend: true });
    drawLines(element(), { ...part, label: "observed" }, [traces[0]]);
    drawLines(element(), part, [traces[1]], { showlegend: true });
  });
  showScores();
  if (numbers.outliers) showOutliers();
}

function showCentres() {
  let next = 0;
  parts.forEach((part, p) => {
    const packed = numbers.centres[p];
    const centres = range(packed.shape[0]).map((number) => unpack(packed, number));
    const element = () => panel($("centres"), next++);
    if (part.axes.length > 1) {
      return centres.forEach((z, number) => drawImage(element(), part, z, limits(packed), `cluster ${number}`));
    }
    const traces = centres.map((y, number) => line(part, y, PALETTE[number % PALETTE.length], { name: `cluster ${number}` }));
    drawLines(element(), part, traces, { showlegend: true });
  });
}

function showRegression({ parts, band: packs, fitted, observed }) {
  parts.forEach((own, p) => {
    const [beta, lower, upper] = range(3).map((layer) => unpack(packs[p], layer));
    const part = { ...own, label: `effect per unit of ${own.label}` };
    if (part.axes.length > 1) return drawImage(panel($("coefficient"), p), part, beta, limits(packs[p]));
    drawLines(panel($("coefficient"), p), part, [...band(part, lower, upper), line(part, beta, BLUE)]);
  });
  const ends = [Math.min(...fitted), Math.max(...fitted)];
  const traces = [
    { x: ends, y: ends, mode: "lines", line: { color: "#999", width: 1 }, hoverinfo: "skip" },
    { x: fitted, y: observed, mode: "markers", name: "", marker: { color: BLUE, opacity: 0.7 } },
  ];
  draw($("fitted"), traces, { xaxis: side("fitted response"), yaxis: side("observed response") });
}

function fill(id, labels, chosen, update) {
  labels.forEach((label, at) => $(id).add(new Option(label, at)));
  $(id).value = chosen;
  $(id).onchange = update;
}

showScree();
document.querySelectorAll(".mode").forEach((card, k) => {
  card.querySelector("input").oninput = () => showMode(card, k);
  showMode(card, k);
});
const scoreNames = [...subjects.scores.map((_, k) => `Mode ${k + 1} score`), "Row"];
fill("across", scoreNames, 0, showScores);
fill("up", scoreNames, 1, showScores);
fill("colour", [...numbers.colourings.map((by) => by.name), "nothing"], 0, showScores);
fill("curve", subjects.ids, 0, () => pick(Number($("curve").value)));
pick(0);
function reveal(row) {
  pick(row);
  $("picked").scrollIntoView({ behavior: "smooth", block: "nearest" });
}
for (const plot of [$("scores"), $("outliers"), $("control")]) {
  plot?.on("plotly_click", (event) => reveal(event.points[0].customdata));
}
document.querySelectorAll("#worst button").forEach((button) => {
  button.onclick = () => reveal(Number(button.dataset.row));
});
if (numbers.centres) showCentres();
if (numbers.regression) showRegression(numbers.regression);
