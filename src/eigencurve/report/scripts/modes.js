// The shares of variance, and a card for each mode.

// A mode that typically moves less than this share of the mean's range is drawn less the mean, or it would not show.
const HIDDEN_BY_THE_MEAN = 0.035;
// On a log scale the slider's end can be this many times further out than what is shown. The axis then follows the slider.
const OUTGROWN = 1.7;

function showScree() {
  const { shares, limits } = numbers.scree;
  const x = shares.map((_, k) => k + 1);
  const bars = { type: "bar", x, y: shares, name: "each mode", marker: { color: BLUE }, hoverinfo: "y" };
  if (limits) {
    const [arrayminus, array] = limits.map((ends) => ends.map((end, k) => Math.abs(end - shares[k])));
    bars.error_y = { array, arrayminus, color: INK };
  }
  let sum = 0;
  const total = { x, y: shares.map((share) => (sum += share)), name: "cumulative", line: { color: RED }, hoverinfo: "y" };
  const yaxis = side("share of variance", { tickformat: ".0%", hoverformat: ".3p", range: [0, 1.04] });
  draw(figureIn($("#scree"), 0), () => ({ traces: [bars, total], xaxis: side("mode", { dtick: x.length > 12 ? 2 : 1, tick0: 1 }), yaxis }));
}

// Mode k at alpha standard deviations, from the two nearest that the page holds.
function modeAt(array, k, alpha) {
  const { alphas } = numbers.modes;
  const position = (alpha - alphas[0]) / (alphas[1] - alphas[0]);
  const left = Math.min(Math.floor(position), alphas.length - 2);
  const [before, after] = [left, left + 1].map((at) => {
    const start = (k * alphas.length + at) * array.shape[2];
    return array.subarray(start, start + array.shape[2]);
  });
  return Array.from(before, (value, cell) => value + (position - left) * (after[cell] - value));
}

function isHiddenByMean(k) {
  const { panes, origin, layers } = numbers.modes;
  return panes.every((pane) => {
    const mean = cellsOf(pane, origin);
    const moves = less(cellsOf(pane, modeAt(layers[0].values, k, 2)), mean).filter(Number.isFinite);
    const typical = Math.sqrt(moves.reduce((sum, move) => sum + move ** 2, 0) / moves.length);
    return typical < HIDDEN_BY_THE_MEAN * width(extent([mean]));
  });
}

const signed = (alpha) => `${alpha < 0 ? "−" : "+"}${Math.abs(alpha).toFixed(1)} SD`;

function showMode(card, k) {
  const chart = numbers.modes;
  const [{ values, lower, upper }] = chart.layers;
  const usual = chart.reach[k];
  const at = (alpha) => modeAt(values, k, alpha);
  const limit = (array, alpha) => array && modeAt(array, k, alpha);
  const reach = (arrays, alphas) => arrays.filter(Boolean).flatMap((array) => alphas.map((alpha) => modeAt(array, k, alpha)));
  // Scales stay put as the slider moves. Colours end at the usual range, so that they are strong.
  const [ofLines, ofImages] = [reach([values, lower, upper], [-3, -2, 0, 2, 3]), reach([values], [-usual, usual])];
  const spanOf = (lines, pane, origin) => extent(lines.map((line) => less(cellsOf(pane, line), origin)));
  const ends = (alpha) => (pane, origin) => {
    if (pane.form === "image") return spanOf(ofImages, pane, origin);
    const [whole, shown] = [ofLines, reach([values, lower, upper], [-usual, 0, usual, alpha])].map((lines) => spanOf(lines, pane, origin));
    return width(whole) > OUTGROWN * width(shown) ? shown : whole;
  };
  const guide = (alpha, colour) => ({ name: signed(alpha).replace(".0", ""), style: "line", lines: [at(alpha)], colour, dash: "dot", width: 1.3, isGuide: true });
  const [alphaKey, lessKey] = [`alpha ${k}`, `less ${k}`];
  if ($(".slider", card)) {
    bind($("[type=range]", card), alphaKey, usual);
    bind($("[type=checkbox]", card), lessKey, chart.panes.some((pane) => pane.form === "image") || isHiddenByMean(k));
  }
  watch([alphaKey, lessKey], () => {
    const [alpha, isLess] = [state[alphaKey] ?? 1, Boolean(state[lessKey])];
    if ($("output", card)) $("output", card).textContent = signed(alpha);
    const look = { colour: alpha < 0 ? BLUE : RED, width: 2.5, extra: { showlegend: false } };
    const moved = { name: signed(alpha), style: "line", lines: [at(alpha)], lower: limit(lower, alpha), upper: limit(upper, alpha), ...look };
    const mean = { name: "mean", style: "mean", lines: [at(0)], colour: INK, dash: "solid", width: 1.2 };
    drawChart($(".charts", card), 0, chart, [guide(-usual, BLUE), mean, guide(usual, RED), moved], { linesLess: isLess, imagesLess: isLess, ends: ends(alpha), height: 250 });
  });
}

function showMean(card) {
  const { panes, origin } = numbers.modes;
  const images = { panes: panes.filter((pane) => pane.form === "image") };
  drawChart($(".charts", card), 0, images, [{ name: "", style: "line", lines: [origin] }]);
}
