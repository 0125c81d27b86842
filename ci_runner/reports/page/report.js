"use strict";

const PAGE = 200;
const { cases, logs } = JSON.parse(document.getElementById("data").textContent);
const [filters, list, shown, more] = ["filters", "cases", "shown", "more"].map((id) => document.getElementById(id));
const number = (value) => value.toLocaleString("en-US");
let matching = [];

// Strings become text nodes, so nothing that a case supplies is ever parsed as HTML.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

// One bad element in a million must still show, so a bar that is not empty has a least height.
function bar(share, title) {
  const node = element("div", "");
  node.style.height = share ? `${15 + 85 * Math.min(share, 1)}%` : "0";
  node.title = title;
  return node;
}

function figure(className, caption, bars, ticks) {
  return element(
    "figure",
    className,
    element("figcaption", "", caption),
    element("div", "bars", ...bars),
    element("div", "ticks", ...ticks.map((tick) => element("span", "", tick))),
  );
}

function badMap({ output, elements, bad, bad_map: slices }) {
  const start = (index) => Math.ceil((index * elements) / slices.length);
  const bars = slices.map((count, index) => {
    const [first, end] = [start(index), start(index + 1)];
    return bar(count / Math.max(end - first, 1), `${number(count)} bad in elements ${number(first)} to ${number(end - 1)}`);
  });
  const ticks = (elements < 8 ? [0, 1] : [0, 0.25, 0.5, 0.75, 1]).map((share) => number(Math.round(share * elements)));
  return figure("wide", `Where ${output} is wrong: ${number(bad)} of ${number(elements)} elements`, bars, ticks);
}

function errorDecades({ error_decades: pairs }) {
  const counts = new Map(pairs);
  const [low, high] = [Math.min(...counts.keys()), Math.max(...counts.keys())];
  const decades = Array.from({ length: Math.min(high - low, 700) + 3 }, (_, index) => low - 1 + index);
  const tallest = Math.max(...counts.values());
  const bars = decades.map((decade) => {
    const count = counts.get(decade) ?? 0;
    return bar(count / tallest, `${number(count)} errors from 1e${decade} to 1e${decade + 1}`);
  });
  const every = Math.ceil(decades.length / 7);
  const ticks = decades.map((decade, index) => (index % every ? "" : `1e${decade}`));
  return figure("decades", "Elements by absolute error", bars, ticks);
}

// Where every element is wrong, their map would say nothing. Nor would the errors of the right ones beside a NaN.
function pictures(comparison) {
  const { bad, elements, worst, error_decades: decades } = comparison;
  const sized = decades.length > 0 && !worst.every(({ actual, expected }) => /nan|inf/.test(actual + expected));
  const figures = [bad < elements && badMap(comparison), sized && errorDecades(comparison)];
  return figures.some(Boolean) && element("div", "pictures", ...figures);
}

function folded(title, text) {
  return text && element("details", "", element("summary", "faint", title), element("pre", "", text));
}

function body(item) {
  const wrong = item.comparisons.filter((comparison) => !comparison.passed && comparison.bad_map.length);
  const held = item.comparisons.filter((comparison) => comparison.passed);
  const facts = [
    `${item.origin} case`,
    item.golden && `golden: ${item.golden}`,
    ...held.map((c) => `${c.output} holds under ${c.standard}, largest error ${Number(c.max_error).toPrecision(3)}`),
  ];
  return element(
    "div",
    "body",
    item.text && element("pre", "", item.text),
    ...wrong.map(pictures),
    element("p", "faint", facts.filter(Boolean).join(" · ")),
    !item.text.includes(item.reproduce) && folded("Reproduce", item.reproduce),
    Object.hasOwn(logs, item.log) && folded("Log", logs[item.log]),
    Object.keys(item.profile).length > 0 && folded("Profile", JSON.stringify(item.profile, null, 2)),
    item.base_profile && folded("Profile at the base", JSON.stringify(item.base_profile, null, 2)),
    Object.keys(item.provenance).length > 0 && folded("Provenance", JSON.stringify(item.provenance, null, 2)),
  );
}

function row(item) {
  const summary = element(
    "summary",
    "",
    element("span", "outcome", item.outcome),
    element("span", "name", `${item.operator} `, element("span", "faint", item.soc), " ", element("b", "", item.name)),
    element("span", "cause faint", item.text.split("\n")[0]),
    element("span", "faint", item.seconds > 0 && `${item.seconds.toFixed(2)} s`),
  );
  const details = element("details", "case", summary);
  const fill = () => details.children.length === 1 && details.append(body(item));
  details.dataset.kind = item.outcome;
  details.addEventListener("toggle", fill);
  if (item.open) {
    details.open = true;
    fill();
  }
  return details;
}

function showMore() {
  const start = list.children.length;
  list.append(...matching.slice(start, start + PAGE).map(row));
  shown.textContent = `${number(list.children.length)} of ${number(matching.length)} cases`;
  more.hidden = list.children.length === matching.length;
}

function filter() {
  const form = new FormData(filters);
  const [outcomes, soc, words] = [form.getAll("outcome"), form.get("soc"), form.get("words").toLowerCase().split(/\s+/)];
  matching = cases.filter((item) => {
    item.haystack ??= `${item.operator} ${item.name} ${item.text}`.toLowerCase();
    return outcomes.includes(item.outcome) && (!soc || item.soc === soc) && words.every((w) => item.haystack.includes(w));
  });
  list.replaceChildren();
  showMore();
}

filters.hidden = cases.length === 0;
filters.addEventListener("input", filter);
filters.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", showMore);
filter();
