// One figure: its plot and axes, saving it, and fitting it to a finger, a window or paper.

// Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
const PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"];
const [BLUE, RED] = PALETTE;
const [INK, GREY] = ["#222222", "#8a8a8a"];
const HEIGHT = 280;
// The pixels of a letter, roughly, and of a line of text.
const [LETTER, LINE] = [6.8, 16];
const IS_TOUCHED = matchMedia("(any-pointer: coarse)").matches;
const CLOCK_FORMATS = [
  { dtickrange: [null, 999], value: "%H:%M:%S.%L" },
  { dtickrange: [1000, 59999], value: "%H:%M:%S" },
  { dtickrange: [60000, null], value: "%H:%M" },
];

const colourOf = (index) => PALETTE[index % PALETTE.length];

function element(tag, parent, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function side(label, extra = {}) {
  const lines = { gridcolor: "#eee", zerolinecolor: "#ccc" };
  return { label, automargin: true, exponentformat: "power", minexponent: 5, ...lines, ...extra };
}

function gridSide(axis) {
  if (axis.names) {
    const shown = range(axis.names.length).filter((at) => at % Math.ceil(axis.names.length / 16) === 0);
    return side(axis.label, { tickvals: shown, ticktext: shown.map((at) => wrapped(axis.names[at], 20)) });
  }
  if (axis.unit === "number") return side(axis.label, { zeroline: false });
  return side(axis.label, { type: "date", tickformatstops: axis.unit === "clock" ? CLOCK_FORMATS : [] });
}

// The figure at this position among a parent's, which is made when first asked for.
function figureIn(parent, at) {
  if (parent.children[at]) return parent.children[at];
  const figure = element("figure", parent);
  const plot = element("div", figure, { className: "plot" });
  const caption = element("figcaption", figure);
  element("span", caption, { className: "note" });
  const zoom = element("button", caption, { textContent: "Zoom", hidden: !IS_TOUCHED });
  zoom.onclick = () => {
    figure.isZooming = !figure.isZooming;
    figure.resets = (figure.resets ?? 0) + !figure.isZooming;
    zoom.textContent = figure.isZooming ? "Stop zooming" : "Zoom";
    figure.redraw();
  };
  for (const format of ["svg", "png"]) {
    const button = element("button", caption, { textContent: format.toUpperCase(), title: "Save this figure" });
    button.onclick = () => {
      const size = { width: plot.clientWidth, height: plot.clientHeight, scale: format === "png" ? 3 : 1 };
      Plotly.downloadImage(plot, { format, filename: fileName(figure), ...size });
    };
  }
  return figure;
}

function fileName(figure) {
  const section = figure.closest("section");
  return `${section.id}-${$$("figure", section).indexOf(figure) + 1}`;
}

// How many pixels a legend takes, whose entries run on in rows.
function legendHeight(names, room) {
  let [height, used, tallest] = [0, 0, 0];
  const widths = names.map((lines) => 46 + 0.95 * LETTER * Math.max(...lines.map((line) => line.length)));
  const isOneRow = widths.reduce((sum, each) => sum + each, 0) < room;
  names.forEach((lines, at) => {
    const own = isOneRow ? widths[at] : Math.max(...widths);
    if (used && used + own > room) [height, used, tallest] = [height + tallest, 0, 0];
    [used, tallest] = [used + own, Math.max(tallest, LINE * lines.length + 4)];
  });
  return height + tallest;
}

// `build` gives traces and a layout for a width. Labels are wrapped to fit, and the figure grows by
// what they take. Zoom and hidden entries of the legend last as long as the layout's `view` does.
function draw(figure, build) {
  figure.redraw = () => {
    const plot = $(".plot", figure);
    const pixels = (figure.drawnWidth = plot.clientWidth);
    const { traces, title, note = "", view = "", height = HEIGHT, ...layout } = build(pixels);
    const letters = Math.floor((pixels - 70) / LETTER);
    const listed = traces.filter((trace) => trace.name && trace.showlegend !== false);
    const names = listed.map((trace) => textLines(trace.name, Math.min(letters - 8, 40)));
    const titleHeight = title ? (LINE + 2) * textLines(title, letters).length + 4 : 0;
    const top = 10 + titleHeight + legendHeight(names, pixels - 60);
    const titled = ({ label, ...axis }, most) => ({ ...axis, title: { text: wrapped(label, most), font: { size: 12 }, standoff: 8 } });
    const whole = {
      font: { family: "system-ui, sans-serif", size: 12, color: INK },
      title: { text: wrapped(title ?? "", letters), font: { size: 13 }, x: 0, xref: "container", y: 1, yanchor: "top", pad: { t: title?.length > letters ? 16 : 4, l: 2 } },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", maxheight: 4000, traceorder: "normal", tracegroupgap: 0 },
      showlegend: listed.length > 0,
      hovermode: "closest",
      hoverlabel: { align: "left" },
      dragmode: IS_TOUCHED && !figure.isZooming ? false : "zoom",
      uirevision: `${view} ${figure.resets}`,
      ...layout,
      margin: { l: 10, r: 14, t: top, b: 10 },
      width: pixels,
      height: height + top,
      xaxis: titled(layout.xaxis, layout.xaxis.letters ?? letters - 3),
      yaxis: titled(layout.yaxis, Math.max(Math.floor((height - 30) / LETTER), 20)),
    };
    // Plotly remembers a trace's visibility under its uid, which must also do as a CSS class.
    const uid = (trace, at) => (trace.name ? `n${[...trace.name].map((c) => c.codePointAt(0).toString(36)).join("")}` : "") + `-${trace.piece ?? at}`;
    const named = traces.map((trace, at) => ({
      showlegend: listed.includes(trace),
      ...trace,
      uid: `u${uid(trace, at)}`,
      name: wrapped(trace.name ?? "", Math.min(letters - 8, 40)),
    }));
    $(".note", figure).textContent = note;
    plot.style.height = `${whole.height}px`;
    schedule(plot, () => {
      const isNew = !plot.on;
      Plotly.react(plot, named, whole, { displayModeBar: false, showTips: false });
      if (isNew) plot.on("plotly_click", ({ points: [point] }) => point.customdata === undefined || figure.onPoint(point.customdata));
    });
  };
  figure.redraw();
}

// Plots in view are drawn at once. The others wait their turn, so that the page stays quick.
const waiting = new Map();

function schedule(plot, job) {
  const { top, bottom } = plot.getBoundingClientRect();
  waiting.delete(plot);
  if (bottom > 0 && top < innerHeight) return job();
  if (waiting.set(plot, job).size === 1) setTimeout(drawInTurn);
}

function drawNext() {
  const [[plot, job]] = waiting;
  waiting.delete(plot);
  job();
}

function drawInTurn() {
  if (waiting.size) drawNext();
  if (waiting.size) setTimeout(drawInTurn);
}

function refit() {
  for (const figure of $$("figure")) {
    const pixels = $(".plot", figure).clientWidth;
    if (pixels && pixels !== figure.drawnWidth) figure.redraw();
  }
}

function setPrinting(isPrinting) {
  document.body.classList.toggle("printing", isPrinting);
  refit();
  while (isPrinting && waiting.size) drawNext();
}

addEventListener("resize", refit);
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
