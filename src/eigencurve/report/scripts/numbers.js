// The page's numbers (see packing.py), and how numbers and users' text are written.
"use strict";
const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const range = (count) => [...Array(count).keys()];

function unpacked(key, value) {
  if (typeof value?.base64 !== "string") return value;
  const text = atob(value.base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const array = new (value.width === 4 ? Float32Array : Float64Array)(bytes.buffer);
  return Object.assign(array, { shape: value.shape });
}

const numbers = JSON.parse($("#numbers").textContent, unpacked);

// The lines at one position of an array of shape (positions, lines, cells).
function linesAt(array, position) {
  const [, count, size] = array.shape;
  const exact = array instanceof Float32Array ? (value) => Number(value.toPrecision(6)) : (value) => value;
  return range(count).map((line) => {
    const start = (position * count + line) * size;
    return Array.from(array.subarray(start, start + size), exact);
  });
}

// The least and the greatest finite value in some lists.
function extent(lists) {
  let [low, high] = [Infinity, -Infinity];
  for (const list of lists) {
    for (const value of list) if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return low <= high ? [low, high] : [0, 0];
}

const magnitude = (lists) => Math.max(...extent(lists).map(Math.abs));
const width = ([low, high]) => high - low;

// An estimate, to four digits of the `span` that it moves in.
function rounded(value, span) {
  if (!Number.isFinite(value)) return "missing";
  const offset = span > 0 && value ? Math.floor(Math.log10(Math.abs(value) / span)) : 0;
  return String(Number(value.toPrecision(Math.min(4 + Math.max(offset, 0), 15))));
}

// A measurement as it was written. One that never ends was computed, and is rounded.
const datum = (value, span) => (Number(value.toPrecision(12)) === value ? String(value) : rounded(value, span / 100));

// Plotly takes a number of milliseconds in the viewer's time zone, but text without a zone as it is.
const stamp = (milliseconds) => new Date(milliseconds).toISOString().slice(0, -1).replace("T", " ");
const placed = (axis, values = axis.values) => Array.from(values, axis.unit === "number" ? Number : stamp);

function placeText(axis, value) {
  if (axis.names) return axis.names[value];
  if (axis.unit === "number") return datum(value, (axis.span ??= width(extent([axis.values]))));
  const text = stamp(value).replace(/(:00)?\.000$/, "");
  return axis.unit === "clock" ? text.slice(11) : text.replace(/ 00:00$/, "");
}

// Plotly reads some tags in labels, so users' text is escaped.
const plain = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");

// Lines of at most these many letters, broken after a space or a joining mark where there is one.
function textLines(text, most) {
  const pieces = text.split(/(?<=[ _/])/).flatMap((piece) => piece.match(new RegExp(`[^]{1,${Math.max(most, 1)}}`, "gu")) ?? []);
  const lines = [""];
  for (const piece of pieces) {
    if (lines.at(-1) && (lines.at(-1) + piece).trimEnd().length > most) lines.push("");
    lines[lines.length - 1] += piece;
  }
  return lines;
}

const wrapped = (text, most) => textLines(text, most).map(plain).join("<br>");
