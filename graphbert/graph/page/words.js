// Finding events by their words. The page has no parser, so it lists every event that a text may mean, likeliest first.

const data = JSON.parse(document.getElementById("data").textContent);
const IRREGULAR = new Map(Object.entries(data.forms));
const HAN = /\p{Script=Han}/u;
const WORD = /\p{Script=Han}|(?:(?!\p{Script=Han})[\p{L}\p{N}])+/gu;
const NEGATION = /\b(?:not|never|cannot|unable|no)\b|n['’]t\b|[不没未无]/;
const NO_NEGATION = /not only|不得不|不久|不断|不少/g;
const BEFORE_NOUN = new Set("a an the some my your his our their to in on at of for by".split(" "));
const AUXILIARIES = new Set(["be", "have", "do", "get"]);

const wordsOf = (text) => text.toLowerCase().match(WORD) ?? [];

function baseForms(word) {
  const stems = data.endings
    .filter(([ending]) => word.slice(2).endsWith(ending))
    .map(([ending, added]) => word.slice(0, -ending.length) + added);
  const undoubled = stems.filter((stem) => stem.at(-1) === stem.at(-2)).map((stem) => stem.slice(0, -1));
  return [word, IRREGULAR.get(word), ...stems, ...undoubled];
}

const synonymsOf = new Map();
for (const [word, kept] of Object.entries(data.synonyms)) synonymsOf.set(kept, [...(synonymsOf.get(kept) ?? []), word]);

// Each way to write a predicate, as words.
const spellingsOf = (predicate) => (predicate ? [predicate, ...(synonymsOf.get(predicate) ?? [])].map(wordsOf) : []);

// Where a spelling starts among words, which are given as their base forms.
const placesOf = (spelling, forms) =>
  [...forms.keys()].filter((place) => spelling.length && spelling.every((word, at) => forms[place + at]?.includes(word)));

function searchIn(events, text) {
  const query = text.trim().toLowerCase();
  if (!query) return events;
  const words = wordsOf(query);
  const forms = words.map(baseForms);
  const negated = NEGATION.test(query.replace(NO_NEGATION, ""));
  const known = new Set(forms.flat());
  const startsWord = (label) => (HAN.test(query) ? label.includes(query) : ` ${label}`.includes(` ${query}`));

  function fitAt(event, spelling, place) {
    const afterBe = forms.slice(0, place).some((form) => form.includes("be"));
    const passive = (afterBe && !words[place].endsWith("ing")) || words.includes("被") || words.indexOf("x") > place;
    const participants = event.words.filter((word) => word !== "x" && !spelling.includes(word) && !NEGATION.test(word));
    const named = participants.filter((word) => known.has(word)).length;
    const isVerb = words[place] !== spelling[0] ? 2 : place === 0 ? 1 : 0;
    return 100 + 8 * (event.negated === negated) + 4 * (event.affected === passive) + isVerb + 0.1 * spelling.length
      + 3 * named - 9 * (participants.length - named) - 6 * BEFORE_NOUN.has(words[place - 1])
      - 7 * (AUXILIARIES.has(spelling[0]) && !named) + (HAN.test(words[place]) ? 0.01 * place : 0);
  }

  function fit(event) {
    const label = event.label.toLowerCase();
    if (label === query || event.key.toLowerCase() === query) return 1000;
    const fits = event.spellings.flatMap((spelling) => placesOf(spelling, forms).map((at) => fitAt(event, spelling, at)));
    if (fits.length) return Math.max(...fits);
    // A word's beginning finds an event while it is still being typed.
    return startsWord(label) ? 2 : event.usual.some((usual) => startsWord(usual.toLowerCase())) ? 1 : 0;
  }

  return events.map((event) => [fit(event), event]).filter(([score]) => score).sort(([a], [b]) => b - a).map(([, event]) => event);
}

// A sentence in pieces, with the predicates of these events marked.
function marked(sentence, events) {
  const found = [...sentence.matchAll(WORD)];
  const forms = found.map(([word]) => baseForms(word.toLowerCase()));
  const spans = events
    .flatMap((event) => event.spellings)
    // A particle may stand far from its verb: "picked it up".
    .map((spelling) => (placesOf(spelling, forms).length || HAN.test(spelling[0]) ? spelling : spelling.slice(0, 1)))
    .flatMap((spelling) => placesOf(spelling, forms).map((place) => [found[place], found[place + spelling.length - 1]]))
    .map(([first, last]) => [first.index, last.index + last[0].length])
    .sort((a, b) => a[0] - b[0] || b[1] - a[1]);
  const pieces = [];
  let done = 0;
  for (const [start, end] of spans) {
    if (start < done) continue;
    pieces.push(sentence.slice(done, start), element("mark", sentence.slice(start, end)));
    done = end;
  }
  return [...pieces, sentence.slice(done)];
}
