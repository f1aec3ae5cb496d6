// The page's parts. The user's text reaches it only as text nodes, never as markup.

const PAGE_LENGTH = 50;
const byId = (id) => document.getElementById(id);
const number = (count) => count.toLocaleString("en");
const percent = (share) => (share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`);
const clipped = (label) => ([...label].length > 40 ? `${[...label].slice(0, 39).join("")}…` : label);

function element(tag, ...content) {
  const made = document.createElement(tag);
  made.append(...content);
  return made;
}

function button(className, text, action) {
  const made = Object.assign(element("button", text), { className });
  made.addEventListener("click", action);
  return made;
}

// A long list comes a page at a time, and focus moves on to the first new row.
function fillList(list, items, toRow, whenEmpty) {
  function addPage(start) {
    const rows = items.slice(start, start + PAGE_LENGTH).map(toRow);
    const left = items.length - start - rows.length;
    const more = element("li", button("more", say.more(number(left)), () => {
      more.remove();
      addPage(start + PAGE_LENGTH)[0].firstChild.focus();
    }));
    list.append(...rows, ...(left ? [more] : []));
    return rows;
  }
  list.replaceChildren(...(items.length ? [] : [element("li", element("small", whenEmpty))]));
  addPage(0);
}

// The browser lays the rows out in three columns; these curves join them to the centre.
function drawLines() {
  const svg = byId("lines");
  const origin = svg.getBoundingClientRect();
  const place = (part) => {
    const { left, right, top, height } = part.getBoundingClientRect();
    return { left: left - origin.left, right: right - origin.left, y: top + height / 2 - origin.top };
  };
  const middle = place(byId("centre"));
  svg.replaceChildren();
  for (const side of ["before", "after"]) {
    const shown = [...byId(`${side}-boxes`).querySelectorAll(".figures")];
    const most = Math.max(...shown.map(({ link }) => link.count));
    for (const figures of shown) {
      const [from, to] = side === "before" ? [place(figures), middle] : [middle, place(figures)];
      const bend = (from.right + to.left) / 2;
      const line = document.createElementNS(svg.namespaceURI, "path");
      const curve = `M${from.right} ${from.y} C${bend} ${from.y} ${bend} ${to.y} ${to.left - 8} ${to.y} h6`;
      line.setAttribute("d", `${curve} m-5 -4 l5 4 l-5 4`);
      line.setAttribute("stroke-width", 1 + (2 * figures.link.count) / most);
      line.classList.toggle("chosen", figures.classList.contains("chosen"));
      svg.append(line);
    }
  }
}

// An input method fires events for the letters of a word that is not yet chosen, and takes Enter to choose it.
function onTyping(input, changed, entered) {
  input.addEventListener("input", ({ isComposing }) => isComposing || changed());
  input.addEventListener("compositionend", changed);
  input.addEventListener("keydown", ({ key, isComposing, keyCode }) => {
    if (key === "Enter" && !isComposing && keyCode !== 229) entered?.();
  });
}
