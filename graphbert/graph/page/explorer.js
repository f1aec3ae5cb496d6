"use strict";
// The user's text reaches the page only as textContent or as a canvas label, never as markup.

const MAX_LISTED = 100;
const COLUMN_GAP = 290;
const ROW_GAP = 16;
const COLORS = { before: "#e3f1e7", centre: "#1f4e8c", after: "#e1ecfa", link: "#8fa3b8", chosen: "#d9730d" };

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

const network = new vis.Network(byId("drawing"), {}, {
  physics: false,
  interaction: { hover: true, dragNodes: false, selectConnectedEdges: false },
  nodes: { shape: "box", margin: 9, borderWidth: 0, widthConstraint: { maximum: 170 }, font: { size: 16 }, chosen: false },
  edges: {
    arrows: { to: { enabled: true, scaleFactor: 0.5 } },
    color: { color: COLORS.link, hover: COLORS.chosen, highlight: COLORS.chosen },
    font: { size: 13, strokeWidth: 0, background: "#fff", align: "horizontal" },
    smooth: false,
  },
});
let centre;
let drawn = new Map(); // the id of a drawn box and of its arrow -> the event and the link that they stand for

function element(tag, ...content) {
  const made = document.createElement(tag);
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
function draw() {
  const limit = Number(byId("limit").value);
  const nodes = [{ id: "centre", label: clipped(centre.label), x: 0, y: 0, color: COLORS.centre, font: { color: "#fff", size: 19 } }];
  const edges = [];
  drawn = new Map();
  for (const [side, direction] of [["before", -1], ["after", 1]]) {
    const shown = centre[side].slice(0, limit);
    shown.forEach((link, row) => {
      const id = `${side}${row}`;
      const event = side === "before" ? link.source : link.target;
      const [from, to] = side === "before" ? [id, "centre"] : ["centre", id];
      nodes.push({ id, label: clipped(event.label), x: direction * COLUMN_GAP, y: 0, color: COLORS[side] });
      edges.push({ id, from, to, label: figures(link), width: 1 + (3 * link.count) / shown[0].count });
      drawn.set(id, { event, link });
    });
  }
  network.setData({ nodes, edges });
  network.redraw(); // measures the boxes
  for (const side of ["before", "after"]) stack([...drawn.keys()].filter((id) => id.startsWith(side)));
  network.redraw();
  network.fit();
}

function stack(boxes) {
  const heights = boxes.map((id) => network.getBoundingBox(id)).map(({ top, bottom }) => bottom - top + ROW_GAP);
  let top = -heights.reduce((sum, height) => sum + height, 0) / 2;
  boxes.forEach((id, row) => {
    network.moveNode(id, network.getPosition(id).x, top + heights[row] / 2);
    top += heights[row];
  });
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
  network.selectEdges([...drawn].filter(([, item]) => item.link === link).map(([id]) => id));
  describe(link);
}

function show(event) {
  centre = event;
  draw();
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

network.on("click", ({ nodes, edges, items }) => {
  const edge = edges[0] ?? items.find((item) => item.edgeId)?.edgeId;
  if (drawn.has(nodes[0])) visit(drawn.get(nodes[0]).event);
  else if (drawn.has(edge)) choose(drawn.get(edge).link);
});
network.on("resize", () => network.fit());
byId("search").addEventListener("input", search);
byId("search").addEventListener("keydown", ({ key, isComposing }) => {
  const [first] = key === "Enter" && !isComposing ? search() : [];
  if (first) visit(first);
});
byId("limit").addEventListener("change", draw);
window.addEventListener("hashchange", followAddress);
byId("note").textContent = data.note;
search();
followAddress();
