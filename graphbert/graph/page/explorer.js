"use strict";
// The user's text reaches the page only as text nodes, never as markup.

const MAX_LISTED = 100;
const ARROW_LENGTH = 10;
const LABEL_WIDTH = 76;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const events = data.nodes.map(([label, count, usual], id) => ({ id, label, count, usual, before: [], after: [] }));
const links = data.edges
  .map(([source, target, count, weight, quotes]) => ({ source: events[source], target: events[target], count, weight, quotes }))
  .sort((a, b) => b.count - a.count);
for (const link of links) {
  link.source.after.push(link);
  link.target.before.push(link);
}
const commonestFirst = [...events].sort((a, b) => b.count - a.count);

let centre;
let chosen; // the link whose sentences are shown
let drawn = []; // each box beside the centre, with its side and its link

function element(tag, ...content) {
  const made = document.createElement(tag);
  made.append(...content);
  return made;
}

function shape(tag, attributes, ...content) {
  const made = document.createElementNS(byId("links").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...content);
  return made;
}

function choice(label, figure, action) {
  const button = element("button", element("span", label), element("small", figure));
  button.addEventListener("click", action);
  return element("li", button);
}

const number = (count) => count.toLocaleString("en");
const percent = (weight) => (weight < 0.01 ? "<1%" : `${Math.round(100 * weight)}%`);
const figures = (link) => `${percent(link.weight)} · ${number(link.count)}×`;
const clipped = (label) => ([...label].length > 40 ? `${[...label].slice(0, 39).join("")}…` : label);

function search() {
  const query = byId("search").value.trim().toLowerCase();
  const holds = (text) => text.toLowerCase().includes(query);
  const named = commonestFirst.filter((event) => holds(event.label));
  const whole = (event) => ` ${event.label.toLowerCase()} `.includes(` ${query} `);
  const found = [
    ...named.filter(whole),
    ...named.filter((event) => !whole(event)),
    ...commonestFirst.filter((event) => !holds(event.label) && event.usual.some(holds)),
  ];
  const items = found.slice(0, MAX_LISTED).map((event) => choice(event.label, number(event.count), () => visit(event)));
  if (found.length > MAX_LISTED) items.push(element("li", element("small", `${number(found.length - MAX_LISTED)} more`)));
  byId("results").replaceChildren(...(found.length ? items : [element("li", "No event on this page matches.")]));
  return found;
}

// Three fixed columns, since a force layout of a hub's neighbours is a tangle.
function drawBoxes() {
  byId("centre").textContent = clipped(centre.label);
  drawn = [];
  for (const [side, end] of [["before", "source"], ["after", "target"]]) {
    const boxes = centre[side].slice(0, Number(byId("limit").value)).map((link) => {
      const box = element("button", clipped(link[end].label));
      box.className = "box";
      box.addEventListener("click", () => visit(link[end]));
      drawn.push({ box, side, link });
      return box;
    });
    byId(`${side}-boxes`).replaceChildren(...boxes);
  }
  drawLinks();
}

// The browser has laid the boxes out. A link runs level beside its box, under its figures, and bends to the centre.
function drawLinks() {
  const origin = byId("links").getBoundingClientRect();
  const place = (box) => {
    const { left, right, top, height } = box.getBoundingClientRect();
    return { left: left - origin.left, right: right - origin.left, y: top + height / 2 - origin.top };
  };
  const middle = place(byId("centre"));
  const arrows = drawn.map(({ box, side, link }) => {
    const { left, right, y } = place(box);
    const before = side === "before";
    const level = before ? right + LABEL_WIDTH : left - ARROW_LENGTH - LABEL_WIDTH;
    const inner = before ? middle.left - ARROW_LENGTH : middle.right;
    const bend = (level + inner) / 2;
    const d = before
      ? `M${right} ${y} H${level} C${bend} ${y} ${bend} ${middle.y} ${inner} ${middle.y}`
      : `M${inner} ${middle.y} C${bend} ${middle.y} ${bend} ${y} ${level} ${y} H${left - ARROW_LENGTH}`;
    const arrow = shape("g", { class: `link ${side}${link === chosen ? " chosen" : ""}` },
      shape("path", { d, class: "reach" }),
      shape("path", { d, "stroke-width": 1 + (3 * link.count) / centre[side][0].count, "marker-end": "url(#arrow)" }),
      shape("text", { x: before ? right + 6 : left - ARROW_LENGTH - 4, y: y - 6, "text-anchor": before ? "start" : "end" },
        figures(link)));
    arrow.addEventListener("click", () => choose(link));
    return arrow;
  });
  byId("arrows").replaceChildren(...arrows);
}

function describe(link) {
  const parts = [element("h2", centre.label), element("p", `Seen ${number(centre.count)}×`)];
  if (centre.usual.length) parts.push(element("p", element("small", `Such as: ${centre.usual.join("; ")}`)));
  if (link) {
    parts.push(element("h3", "Source sentences"), element("p", element("b", `${link.source.label} → ${link.target.label}`)));
    for (const [chain, first, second] of link.quotes) {
      const sentences = first === second ? [first] : [first, second];
      parts.push(element("blockquote", ...sentences.map((text) => element("p", text)), element("small", chain)));
    }
    if (!link.quotes.length) parts.push(element("p", "This page holds none for this link."));
  }
  for (const [side, end] of [["after", "target"], ["before", "source"]]) {
    const listed = centre[side].slice(0, MAX_LISTED);
    const total = listed.length < centre[side].length ? `${listed.length} of ${number(centre[side].length)}` : listed.length;
    const list = element("ul", ...listed.map((item) => choice(item[end].label, figures(item), () => choose(item))));
    list.id = side;
    parts.push(element("h3", `${side} (${total})`), list);
  }
  byId("details").replaceChildren(...parts);
  byId("details").scrollTop = 0;
}

function choose(link) {
  chosen = link;
  drawLinks();
  describe(link);
}

function show(event) {
  centre = event;
  chosen = undefined;
  drawBoxes();
  byId("frame").scrollTop = (byId("frame").scrollHeight - byId("frame").clientHeight) / 2;
  describe();
}

// The address holds the event, so that the browser's back button and bookmarks work. A notebook's frame has none.
function visit(event) {
  show(event);
  if (location.protocol !== "about:") location.hash = event.id;
}

function followAddress() {
  const event = events[location.hash.slice(1)] ?? commonestFirst[0];
  if (event !== centre) show(event);
}

new ResizeObserver(drawLinks).observe(byId("drawing"));
byId("search").addEventListener("input", search);
byId("search").addEventListener("keydown", ({ key, isComposing }) => {
  const [first] = key === "Enter" && !isComposing ? search() : [];
  if (first) visit(first);
});
byId("limit").addEventListener("change", () => show(centre));
window.addEventListener("hashchange", followAddress);
byId("note").textContent = data.note;
search();
followAddress();
