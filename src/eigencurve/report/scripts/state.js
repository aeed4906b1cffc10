// What the reader has chosen. Controls and figures both follow this, so they cannot disagree, and
// the browser's history keeps it for a return to the page.
const state = { ...history.state };
const watchers = [];

function watch(keys, update) {
  watchers.push({ keys, update });
  update();
}

function choose(key, value) {
  state[key] = value;
  for (const { keys, update } of watchers) if (keys.includes(key)) update();
  try {
    history.replaceState(state, "");
  } catch {
    // Previews have no history, and Safari limits how often it changes.
  }
}

function bind(control, key, initial) {
  const property = control.type === "checkbox" ? "checked" : "value";
  const most = control.options?.length ?? Infinity;
  if (!(state[key] < most)) state[key] = Number(initial);
  control.oninput = control.onchange = () => {
    if (state[key] !== Number(control[property])) choose(key, Number(control[property]));
  };
  const show = () => (control[property] = state[key]);
  watch([key], show);
  addEventListener("pageshow", show);
}

function offer(select, labels, key, initial) {
  labels.forEach((label, at) => select.add(new Option(label, at)));
  bind(select, key, initial);
}

// A link within the page makes a new entry in the history, which starts without a state.
addEventListener("hashchange", () => history.replaceState(state, ""));
