// What the page shows, and how the user moves through it.

const RELATIONS = ["sequence", "cause"];
const FAR_END = { before: "source", after: "target" };

const events = data.nodes.map(([key, label, count, usual, predicate, negated, affected, empty]) => ({
  key, label, count, usual, negated, affected, empty,
  words: wordsOf(label.replaceAll("某人", "").replaceAll("someone", "")),
  spellings: spellingsOf(predicate),
  sequence: { before: [], after: [] },
  cause: { before: [], after: [] },
}));
for (const [from, to, relation, count, after, before, lift, quotes] of data.links) {
  const link = { source: events[from], target: events[to], count, share: { before, after }, lift, quotes };
  link.source[RELATIONS[relation]].after.push(link);
  link.target[RELATIONS[relation]].before.push(link);
}
const byKey = new Map(events.map((event) => [event.key, event]));
const commonestFirst = [...events].sort((a, b) => b.count - a.count);
const language = 2 * events.filter(({ label }) => HAN.test(label)).length > events.length ? "zh" : "en";
const say = STRINGS[language];
const relation = () => byId("relation").value;
let centre;

function ranked(side) {
  // An event that is told twice in a row has a high lift and says nothing, as does a bare "have" or "decide".
  const tier = (link) => (link.source === link.target ? 2 : Number(link[FAR_END[side]].empty));
  const byLift = (a, b) => (byId("rank").value === "count" ? 0 : tier(a) - tier(b) || b.lift - a.lift);
  return [...centre[relation()][side]].sort((a, b) => byLift(a, b) || b.count - a.count);
}

// After a first click the page has changed, so a double click's second would land on another event.
const eventButton = (event, label = event.label) => button("event", label, ({ detail }) => detail > 1 || visit(event));

function linkRow(link, side, shorten = (label) => label) {
  const figures = button("figures", `${percent(link.share[side])} · ${number(link.count)}×`, () => quote(link));
  figures.link = link;
  return element("li", eventButton(link[FAR_END[side]], shorten(link[FAR_END[side]].label)), figures);
}

function search() {
  const found = searchIn(commonestFirst, byId("search").value);
  const toRow = (event) => element("li", eventButton(event), element("small", number(event.count)));
  fillList(byId("results"), found, toRow, say.noMatch);
  document.querySelector("nav").classList.toggle("searching", Boolean(byId("search").value.trim()));
  return found;
}

function listNeighbours() {
  for (const side of ["before", "after"]) {
    const links = new Map(ranked(side).map((link) => [link[FAR_END[side]], link]));
    const found = searchIn([...links.keys()], byId("filter").value);
    byId(`${side}-total`).textContent = `${say.sides[relation()][side]} (${number(found.length)})`;
    fillList(byId(side), found, (event) => linkRow(links.get(event), side), say.noLinks);
  }
}

// The path with the greatest product of weights. An event is looked at again whenever a better way to it is found.
function likeliestPath(goal) {
  const best = new Map([[centre, { cost: 0 }]]);
  const waiting = new Set([centre]);
  for (const event of waiting) {
    waiting.delete(event);
    for (const link of event[relation()].after) {
      const cost = best.get(event).cost + 1e-9 - Math.log(link.share.after);
      if (cost < (best.get(link.target)?.cost ?? Infinity)) {
        best.set(link.target, { cost, link });
        waiting.add(link.target);
      }
    }
  }
  const path = [];
  for (let link = best.get(goal)?.link; link; link = best.get(link.source).link) path.unshift(link);
  return path;
}

function showPath() {
  if (!byId("goal").value.trim()) return byId("path").replaceChildren();
  const [goal] = searchIn(commonestFirst, byId("goal").value);
  const toRow = (link) => linkRow(link, "after", (label) => `→ ${label}`);
  fillList(byId("path"), goal ? likeliestPath(goal) : [], toRow, goal ? say.noPath(goal.label) : say.noMatch);
}

function quote(link) {
  const { source, target } = link;
  const quotes = link.quotes.map((texts) => {
    const [chain, first, second] = texts.map((text) => data.texts[text]);
    const sentences = first === second ? [marked(first, [source, target])] : [marked(first, [source]), marked(second, [target])];
    return element("blockquote", ...sentences.map((pieces) => element("p", ...pieces)), element("small", chain));
  });
  byId("quotes").replaceChildren(
    element("h3", say.quotes),
    element("p", element("b", `${source.label} → ${target.label}`), " ", element("small", say.liftOf(link.lift))),
    ...(quotes.length ? quotes : [element("p", say.noQuotes)]),
  );
  for (const figures of document.querySelectorAll(".figures")) figures.classList.toggle("chosen", figures.link === link);
  drawLines();
  byId("quotes").scrollIntoView({ block: "nearest" });
}

function show() {
  document.title = `${clipped(centre.label)} · ${say.title}`;
  byId("centre").textContent = clipped(centre.label);
  byId("name").textContent = centre.label;
  byId("about").textContent = say.seen(number(centre.count)) + (centre.usual.length ? say.usual(centre.usual) : "");
  byId("quotes").replaceChildren();
  for (const side of ["before", "after"]) {
    byId(`${side}-title`).textContent = say.sides[relation()][side];
    const shown = ranked(side).slice(0, Number(byId("limit").value));
    fillList(byId(`${side}-boxes`), shown, (link) => linkRow(link, side, clipped), say.noLinks);
  }
  listNeighbours();
  showPath();
  drawLines();
}

// The address holds the event's key, so that it means the same in a page built later. A notebook's frame has none.
function remember() {
  if (location.protocol !== "about:") location.hash = new URLSearchParams({ event: centre.key, relation: relation() });
}

function visit(event) {
  centre = event;
  byId("filter").value = byId("notice").textContent = "";
  document.querySelector("nav").classList.remove("searching");
  show();
  remember();
  document.querySelector("aside").scrollTop = 0;
  byId("centre").focus({ preventScroll: true });
  byId("centre").scrollIntoView({ block: "center" });
}

function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const key = address.get("event");
  const wanted = RELATIONS.includes(address.get("relation")) ? address.get("relation") : data.relation;
  const event = byKey.get(key) ?? commonestFirst.find((one) => one[wanted].after.length) ?? commonestFirst[0];
  byId("notice").textContent = key === null || byKey.has(key) ? "" : say.absent(key);
  if (event === centre && wanted === relation()) return;
  centre = event;
  byId("relation").value = wanted;
  show();
}

document.documentElement.lang = language;
for (const part of document.querySelectorAll("[data-say]")) part.textContent = say[part.dataset.say];
for (const part of document.querySelectorAll("[data-hint]")) part.placeholder = part.ariaLabel = say[part.dataset.hint];
byId("legend").textContent = say.legend;
byId("note").textContent = say.size(number(events.length), number(data.links.length)) +
  (data.leftOut ? say.leftOut(number(data.leftOut)) : "");
onTyping(byId("search"), search, () => search().slice(0, 1).forEach(visit));
onTyping(byId("filter"), listNeighbours);
onTyping(byId("goal"), showPath);
for (const id of ["relation", "rank", "limit"]) byId(id).addEventListener("change", show);
byId("relation").addEventListener("change", remember);
window.addEventListener("hashchange", followAddress);
new ResizeObserver(drawLines).observe(byId("drawing"));
search();
followAddress();
