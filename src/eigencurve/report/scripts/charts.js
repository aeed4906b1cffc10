// A chart (see charts.py) as figures: lines along an axis, bars for named variables, or images.

const DASHES = ["solid", "dash", "dot", "dashdot"];
const SYMBOLS = ["circle", "square", "triangle-up", "diamond", "triangle-down"];
const DIVERGING = ["#053061", "#2166ac", "#92c5de", "#f7f7f7", "#f4a582", "#b2182b", "#67001f"].map((colour, at) => [at / 6, colour]);
// With more points than these, observations are a line and not dots; with more variables, bars are
// only drawn for the largest until all are asked for.
const [MOST_DOTS, MOST_BARS] = [60, 20];

// Each layer with its own `lines`, `lower` and `upper`, or `visits`, at one position among the picked.
function layersAt(chart, position = 0) {
  const isCompared = chart.layers.some((layer) => layer.style === "data");
  const isCloud = chart.layers.every((layer) => layer.style !== "line") && !isCompared;
  let count = 0;
  return chart.layers.map((layer) => {
    const at = layer.picked ? position : 0;
    const own = { name: layer.name, style: layer.style };
    if (layer.style === "line") own.order = count++ + isCompared;
    if (isCloud) own.colour = { faint: BLUE, mean: INK }[layer.style];
    if (layer.visits) return { ...own, visits: (variable) => visitsAt(layer.visits[variable], at) };
    const [lower, upper] = [layer.lower, layer.upper].map((limit) => limit && linesAt(limit, at)[0]);
    return { ...own, lines: linesAt(layer.values, at), lower, upper };
  });
}

function visitsAt(visits, position) {
  if (!visits) return [[], []];
  const start = visits.counts.subarray(0, position).reduce((sum, count) => sum + count, 0);
  const exact = (array) => (value) => (array instanceof Float32Array ? Number(value.toPrecision(6)) : value);
  return [visits.times, visits.values].map((array) => Array.from(array.subarray(start, start + visits.counts[position]), exact(array)));
}

const sizeOf = (pane) => pane.axes.reduce((size, axis) => size * axis.values.length, pane.slices?.length || 1);
const cellsOf = (pane, values) => values && Array.from(values.slice(pane.start, pane.start + sizeOf(pane)));
const less = (values, origin) => (origin ? values.map((value, at) => value - origin[at]) : values);
const colourFor = (layer) => layer.colour ?? { data: INK, mean: GREY, faint: GREY, cross: RED }[layer.style] ?? colourOf(layer.order);
const tint = (colour, opacity) => `rgba(${[1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16))},${opacity})`;
const writer = (layer) => (layer.style === "data" ? datum : rounded);

function inPane(pane, layer) {
  const [lower, upper] = [layer.lower, layer.upper].map((limit) => cellsOf(pane, limit));
  return { ...layer, lines: layer.lines?.map((line) => cellsOf(pane, line)), lower, upper };
}

// No line or image crosses a hole in the domain: blanks go in where it breaks the axis.
function withBlanks({ breaks }, values, blanks = () => [null]) {
  return values.flatMap((value, at) => (breaks.includes(at) ? [...blanks(at), value] : [value]));
}

// A closed outline for each stretch where both limits are known.
function bandTrace(axis, lower, upper, colour) {
  const places = placed(axis);
  const stretches = [[]];
  places.forEach((_, at) => {
    const isKnown = Number.isFinite(lower[at] + upper[at]);
    if (!isKnown || axis.breaks.includes(at)) stretches.push([]);
    if (isKnown) stretches.at(-1).push(at);
  });
  const outline = (out, back) => stretches.flatMap((own) => [...own.map((at) => out[at]), ...own.map((at) => back[at]).reverse(), null]);
  const look = { mode: "lines", line: { width: 0 }, fill: "toself", fillcolor: tint(colour, 0.2) };
  return { x: outline(places, places), y: outline(lower, upper), ...look, hoverinfo: "skip", showlegend: false };
}

function lineLook(layer, points, known) {
  const color = colourFor(layer);
  if (layer.style === "cross") return { mode: "markers", marker: { color, symbol: "x-thin", size: known > 20 ? 5 : 10, line: { color, width: known > 20 ? 1 : 2 } } };
  if (layer.visits || (layer.style === "data" && known <= MOST_DOTS)) return { mode: "markers", marker: { color, size: 6 } };
  const dash = layer.dash ?? (layer.style === "mean" ? "dash" : DASHES[Math.floor((layer.order ?? 0) / PALETTE.length) % DASHES.length]);
  const line = { color, dash, width: layer.width ?? { data: 1.2, mean: 1.6, faint: 0.8 }[layer.style] ?? 2 };
  if (layer.style === "faint") return { mode: "lines", line: { ...line, color: tint(color, color === GREY ? 0.7 : 0.35) }, hoverinfo: "skip" };
  const hasGaps = layer.style === "data" && known < points; // a value between two gaps is on no line
  return { mode: hasGaps ? "lines+markers" : "lines", line, marker: { color, size: 2.5 } };
}

// Values along an ascending axis, at any place on it.
function interpolated({ values: places }, values, place) {
  const found = places.findIndex((each) => each >= place);
  if (found <= 0) return values.at(found);
  const share = (place - places[found - 1]) / (places[found] - places[found - 1]);
  return values[found - 1] + share * (values[found] - values[found - 1]);
}

function lineTraces(pane, layer, origin, span) {
  const [axis] = pane.axes;
  const write = (value) => writer(layer)(value, span);
  const text = (time, value, band = "") => `${plain(placeText(axis, time))}<br>${wrapped(layer.name, 40)}: ${write(value)}${band}`;
  const common = { name: layer.name, legendgroup: layer.name, hoverinfo: "text", piece: "line", ...(pane.label.startsWith(layer.name) && layer.style === "line" && { showlegend: false }), ...layer.extra };
  if (layer.visits) {
    const [times, values] = layer.visits(pane.variable);
    const hovertext = times.map((time, at) => text(time, values[at]));
    const y = origin ? values.map((value, at) => value - interpolated(axis, origin, times[at])) : values;
    return times.length ? [{ x: placed(axis, times), y, hovertext, ...common, ...lineLook(layer) }] : [];
  }
  const lines = layer.lines.map((line) => less(line, origin));
  const known = lines.flat().filter(Number.isFinite).length;
  if (!known) return [];
  const [lower, upper] = [layer.lower, layer.upper].map((limit) => limit && less(limit, origin));
  const limits = (at) => (lower ? ` (${write(layer.lower[at])} to ${write(layer.upper[at])})` : "");
  const joined = (lists) => lists.flatMap((list, at) => [...(at ? [null] : []), ...withBlanks(axis, list)]);
  // The text has the values themselves, also where the mean is subtracted.
  const hovertext = layer.style === "faint" ? undefined : joined(layer.lines.map((line) => line.map((value, at) => text(axis.values[at], value, limits(at)))));
  const trace = { x: joined(lines.map(() => placed(axis))), y: joined(lines), hovertext, ...common, ...lineLook(layer, axis.values.length, known) };
  return lower ? [{ ...bandTrace(axis, lower, upper, colourFor(layer)), name: layer.name, legendgroup: layer.name, piece: "band" }, trace] : [trace];
}

function drawLines(figure, chart, pane, layers, options) {
  const origin = options.linesLess ? cellsOf(pane, chart.origin) : null;
  const span = width(extent(layers.flatMap((layer) => layer.lines ?? [])));
  const depth = (layer) => ({ faint: 0, mean: 1, line: 2 })[layer.style] ?? (layer.visits ? 3 : 1);
  const ranked = layers.map((layer, rank) => ({ ...layer, extra: { legendrank: rank, ...layer.extra } }));
  const traces = ranked.sort((a, b) => depth(a) - depth(b)).flatMap((layer) => lineTraces(pane, layer, origin, span));
  const zero = chart.signed ? { rangemode: "tozero", zerolinecolor: GREY } : { zeroline: false };
  const ends = options.common ?? chart.ends ?? options.ends?.(pane, origin);
  const fixed = ends && { range: [ends[0] - 0.03 * width(ends), ends[1] + 0.03 * width(ends)] };
  const yaxis = side(origin ? `${pane.label}, less the mean` : pane.label, { ...zero, ...fixed });
  // The whole axis shows, however few the visits.
  const [axis] = pane.axes;
  traces.push({ x: placed(axis, extent([axis.values])), y: [null, null], mode: "lines", piece: "axis" });
  draw(figure, () => ({ traces, xaxis: gridSide(axis), yaxis, title: chart.title, note: pane.note, view: Boolean(origin), height: options.height }));
}

// Variables have their own units, so each is drawn from its origin in its unit; the text has its value.
function drawBars(figure, chart, pane, layers, options) {
  const { names } = pane.axes[0];
  const [origin, unit] = [chart.origin, chart.unit].map((values) => cellsOf(pane, values));
  const scaled = (values) => less(values, origin).map((value, at) => value / (unit?.[at] ?? 1));
  const shown = layers.filter((layer) => layer.lines && !["mean", "faint"].includes(layer.style) && !layer.isGuide);
  const [first] = shown;
  const isBar = (layer) => layer === first && shown.slice(1).every((other) => first.style === "data" || other.style === "cross");
  const lengths = shown.map((layer) => scaled(layer.lines[0]));
  const size = (at) => magnitude([(isBar(first) ? lengths.slice(0, 1) : lengths).map((own) => own[at])]);
  const isLong = names.length > 1.5 * MOST_BARS;
  if (isLong && !$(".all", figure)) {
    const button = $(".note", figure).insertAdjacentElement("afterend", Object.assign(document.createElement("button"), { className: "all" }));
    button.onclick = () => ((figure.showsAll = !figure.showsAll), figure.redraw());
  }
  draw(figure, (pixels) => {
    const isCut = isLong && !figure.showsAll;
    if (isLong) $(".all", figure).textContent = isCut ? `Show all ${names.length}` : "Show fewer";
    const largest = range(names.length).sort((a, b) => size(b) - size(a)).slice(0, isCut ? MOST_BARS : undefined);
    const order = largest.sort((a, b) => (lengths[0][b] || 0) - (lengths[0][a] || 0));
    const take = (values) => order.map((at) => values[at]);
    const write = (layer, value, at) => writer(layer)(value, Math.abs(unit?.[at] && origin ? unit[at] : value));
    const traces = shown.map((layer, l) => {
      const [x, values] = [take(lengths[l]), layer.lines[0]];
      const mean = (at) => (origin ? `<br>mean: ${write({}, origin[at], at)}` : "");
      const hovertext = order.map((at) => `${wrapped(names[at], 40)}<br>${wrapped(layer.name, 40)}: ${write(layer, values[at], at)}${mean(at)}`);
      const reach = (limit) => take(scaled(limit)).map((end, at) => Math.abs(end - x[at]));
      const error_x = layer.lower ? { array: reach(layer.upper), arrayminus: reach(layer.lower), color: INK, thickness: 1, width: 2 } : { visible: false };
      const common = { x, y: range(order.length), name: layer.name, hovertext, hoverinfo: "text", error_x, showlegend: shown.length > 1 && x.some(Number.isFinite) };
      if (isBar(layer)) return { type: "bar", orientation: "h", marker: { color: layer.style === "data" ? "#b8b8b8" : x.map((value) => (value < 0 ? BLUE : RED)) }, ...common };
      const symbol = layer.style === "cross" ? "x" : SYMBOLS[layer.order % SYMBOLS.length];
      return { mode: "markers", marker: { color: layer.style === "cross" ? INK : colourFor(layer), symbol, size: 9 }, ...common };
    });
    const letters = Math.floor((0.45 * pixels) / LETTER);
    const labels = order.map((at) => (first.style === "data" ? `${names[at]} = ${write(first, first.lines[0][at], at)}` : names[at]));
    const row = 8 + 14 * Math.max(...labels.map((label) => textLines(label, letters).length));
    const ticks = { tickvals: range(order.length), ticktext: labels.map((label) => wrapped(label, letters)), ticksuffix: " " };
    const yaxis = side("", { ...ticks, range: [order.length - 0.5, -0.5], zeroline: false, showgrid: !isBar(first) });
    const quantity = origin ? "difference from the mean" : chart.unitName ? "effect" : pane.label;
    const xaxis = side(chart.unitName ? `${quantity} (${chart.unitName})` : quantity, { rangemode: "tozero", zerolinecolor: GREY, letters, range: options.common });
    const note = `${isCut ? `The ${MOST_BARS} largest are drawn. ` : ""}${pane.note}`;
    return { traces, xaxis, yaxis, title: chart.title, note, view: isCut, height: 70 + row * order.length };
  });
}

// An image gets a blank cell just inside each end of a hole.
function cellPlaces(axis) {
  const at = Array.from(axis.values);
  return placed(axis, withBlanks(axis, at, (b) => [2 * at[b - 1] - (at[b - 2] ?? at[b - 1]), 2 * at[b] - (at[b + 1] ?? at[b])]));
}

function drawImage(figure, pane, { title, label, values, write, ends, isSigned }) {
  const [rows, columns] = pane.axes;
  const across = columns.values.length;
  const show = () => {
    const start = (pane.slices.length ? state[key] : 0) * rows.values.length * across;
    const table = (cell) => {
      const cells = range(rows.values.length).map((row) => withBlanks(columns, range(across).map((column) => cell(values[start + row * across + column], row, column)), () => [null, null]));
      return withBlanks(rows, cells, () => [[], []]);
    };
    const place = (axis, at) => plain(`${axis.label}: ${placeText(axis, axis.values[at])}`);
    const trace = {
      type: "heatmap",
      x: cellPlaces(columns),
      y: cellPlaces(rows),
      z: table((value) => value),
      hovertext: table((value, row, column) => `${place(rows, row)}<br>${place(columns, column)}<br>${write(value, width(ends))}`),
      hoverinfo: "text",
      hoverongaps: false,
      zmin: ends[0],
      zmax: ends[1],
      colorscale: isSigned ? DIVERGING : "Viridis",
    };
    draw(figure, (pixels) => {
      const shape = pane.aspect && (pane.aspect * width(extent([rows.values]))) / width(extent([columns.values]));
      const height = shape ? Math.min(Math.max(55 + shape * (pixels - 130), 150), 340) : HEIGHT;
      const colorbar = { thickness: 12, exponentformat: "power", minexponent: 5 };
      const bare = { showgrid: false, constrain: "domain" };
      const yaxis = { ...gridSide(rows), ...bare, autorange: pane.downward ? "reversed" : true, ...(shape && { scaleanchor: "x", scaleratio: pane.aspect }) };
      const named = [[title, label].filter(Boolean).join(": "), pane.slices[state[key]]].filter(Boolean).join(", at ");
      return { traces: [{ ...trace, colorbar }], xaxis: { ...gridSide(columns), ...bare }, yaxis, plot_bgcolor: "#ccc", title: named, note: pane.note, height };
    });
  };
  const key = `slice ${pane.variable}`;
  const isNew = !figure.showSlice;
  figure.showSlice = show;
  if (!(isNew && pane.slices.length)) return show();
  const select = $(".note", figure).insertAdjacentElement("afterend", document.createElement("select"));
  Object.assign(select, { ariaLabel: "Slice", autocomplete: "off" });
  offer(select, pane.slices, key, Math.floor(pane.slices.length / 2));
  watch([key], () => figure.hidden || figure.showSlice());
}

// An image for each layer, all on one scale. A band shows as the cells where it leaves out zero.
function imagesOf(chart, pane, layers, options) {
  const origin = options.imagesLess === false ? null : cellsOf(pane, chart.origin);
  const shown = layers.filter((layer) => !["mean", "faint", "cross"].includes(layer.style) && !layer.isGuide);
  const images = shown.flatMap((layer) => {
    const title = [chart.title, pane.label.startsWith(layer.name) ? "" : layer.name].filter(Boolean).join(": ").replace(/, with \S+ band/, "");
    const image = { title, values: less(layer.lines[0], origin), write: origin ? rounded : writer(layer) };
    if (!(layer.lower && chart.signed)) return [image];
    const clear = image.values.map((value, at) => (layer.lower[at] > 0 || layer.upper[at] < 0 ? value : NaN));
    return [image, { ...image, title: `${title}, only where its band leaves out zero`, values: clear }];
  });
  const isSigned = Boolean(origin) || chart.signed;
  const found = options.common ?? options.ends?.(pane, origin) ?? extent(images.map((image) => image.values));
  const ends = isSigned ? [-magnitude([found]), magnitude([found])] : found;
  return images.map((image) => ({ ...image, ends, isSigned, label: origin ? `${pane.label}, less the mean` : pane.label }));
}

// Draws into the figures of `parent` from position `first`, and returns the next free position.
// Figures are all made before any is drawn, since their number decides their width.
function drawChart(parent, first, chart, layers, options = {}) {
  if (chart.hasOneScale && layers[0].lines) options = { ...options, common: extent([[0], ...layers[0].lines]) };
  const jobs = chart.panes.flatMap((pane) => {
    const own = layers.map((layer) => inPane(pane, layer));
    if (pane.form === "image") return imagesOf(chart, pane, own, options).map((image) => (figure) => drawImage(figure, pane, image));
    return [(figure) => (pane.form === "bars" ? drawBars : drawLines)(figure, chart, pane, own, options)];
  });
  jobs.map((_, at) => figureIn(parent, first + at)).forEach((figure, at) => ((figure.hidden = false), jobs[at](figure)));
  return first + jobs.length;
}
