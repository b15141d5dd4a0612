// Fills the page, and keeps the table and the charts in step with the filters.

const PAGE_ROWS = 12;
const REDRAW_MS = 150;

const byId = (id) => document.getElementById(id);
const content = JSON.parse(byId("content").textContent);
const filters = byId("filters");
const headings = [...document.querySelectorAll("th[data-sort]")];
const isGrouped = content.groupBy.length > 0;
const scale = liftScale(content.rules);
const collator = new Intl.Collator(undefined, { numeric: true });
const view = { rules: content.rules, sort: "lift", descending: true, page: 0, redraw: null };

/** Search ignores case and accents. */
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function fillFacts(id, facts) {
  byId(id).append(...facts.map(([label, value]) => element("div", [element("dt", label), element("dd", value)])));
}

function fillSummary() {
  if (content.title) document.title = byId("title").textContent = content.title;
  const [first, ...others] = content.paths;
  if (first) byId("source").textContent = `From ${first}${others.length ? ` and ${whole(others.length)} more` : ""}`;
  byId("maker").textContent = `Made with sparkmine ${content.version ?? ""}`;
  for (const id of ["totals", "lines", "settings"]) fillFacts(id, content[id]);
  const none = content.rules.length ? "" : "There are no rules to show with these settings.";
  const notices = [content.part, none, ...content.warnings].filter(Boolean);
  byId("notices").append(...notices.map((text) => element("p", text, "notice")));
  drawTopItems(content.topItems, content.baskets);
}

function fillGroups() {
  const rowOf = ([label, ...counts]) =>
    element("tr", [element("td", label), ...counts.map((count) => element("td", whole(count), "number"))]);
  byId("groups").querySelector("tbody").append(...content.groups.map(rowOf));
  byId("groups").hidden = !isGrouped;
}

/** The example is the simplest of the strongest rules. */
function fillGuide() {
  const example = content.rules.find((rule) => rule.antecedent.length === 1 && rule.consequent.length === 1) ?? content.rules[0];
  byId("example").append(...sentence(example));
  for (const [term, text] of Object.entries(explanations(example))) byId(`about-${term}`).textContent = text;
}

function indexRules() {
  for (const rule of content.rules) {
    const split = rule.antecedent.length;
    const antecedent = folded([...rule.antecedent, ...rule.codes.slice(0, split)].join("\n"));
    const consequent = folded([...rule.consequent, ...rule.codes.slice(split)].join("\n"));
    rule.words = { antecedent, consequent, both: `${antecedent}\n${consequent}` };
    rule.text = [...rule.antecedent, ...rule.consequent].join(" ");
  }
}

function matchingRules() {
  const { search, side, group, freq, confidence, lift } = filters.elements;
  const words = folded(search.value).split(/[\s,]+/);
  const floors = { freq: Number(freq.value), confidence: Number(confidence.value) / 100, lift: Number(lift.value) };
  return content.rules.filter(
    (rule) =>
      words.every((word) => rule.words[side.value].includes(word)) &&
      (group.selectedIndex === 0 || rule.group === group.value) &&
      Object.entries(floors).every(([measure, floor]) => rule[measure] >= floor),
  );
}

function rowOf(rule) {
  const numbers = [whole(rule.freq), percent(rule.support), percent(rule.confidence), twoPlaces(rule.lift)];
  return element("tr", [
    ...(isGrouped ? [element("td", rule.group)] : []),
    element("td", sentence(rule)),
    ...numbers.map((number) => element("td", number, "number")),
  ]);
}

function drawTable() {
  const { sort, descending } = view;
  const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
  const sorted = [...view.rules].sort((a, b) => (descending ? -1 : 1) * compare(a[sort], b[sort]));
  const start = view.page * PAGE_ROWS;
  const rows = sorted.slice(start, start + PAGE_ROWS);
  byId("rules").tBodies[0].replaceChildren(...rows.map(rowOf));
  byId("count").textContent = rows.length
    ? `Rules ${whole(start + 1)} to ${whole(start + rows.length)} of ${whole(sorted.length)}`
    : "No rule on this page fits these filters.";
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + PAGE_ROWS >= sorted.length;
  for (const heading of headings) {
    heading.ariaSort = heading.dataset.sort === sort ? (descending ? "descending" : "ascending") : null;
  }
}

function drawCharts() {
  drawGraph(view.rules, scale);
  drawScatter(view.rules, scale);
}

/** Waits for a pause in the typing or the resizing. */
function drawChartsSoon() {
  clearTimeout(view.redraw);
  view.redraw = setTimeout(drawCharts, REDRAW_MS);
}

function update(changes) {
  Object.assign(view, { page: 0 }, changes);
  drawTable();
}

function applyFilters() {
  update({ rules: matchingRules() });
  drawChartsSoon();
}

function fillExplorer() {
  byId("group-filter").hidden = byId("group-heading").hidden = !isGrouped;
  byId("group-name").textContent = byId("group-heading").firstChild.textContent = content.groupBy.join(", ");
  const groups = [...new Set(content.rules.map((rule) => rule.group))].sort(collator.compare);
  filters.elements.group.append(...groups.map((group) => new Option(group, group)));

  addEventListener("resize", drawChartsSoon);
  filters.oninput = applyFilters;
  filters.onreset = () => void setTimeout(applyFilters); // the fields are cleared only after this event
  filters.onsubmit = (event) => event.preventDefault();
  byId("previous").onclick = () => update({ page: view.page - 1 });
  byId("next").onclick = () => update({ page: view.page + 1 });
  for (const heading of headings) {
    const { sort } = heading.dataset;
    const isNumber = heading.classList.contains("number");
    heading.onclick = () => update({ sort, descending: sort === view.sort ? !view.descending : isNumber });
  }
  drawTable();
  drawCharts();
}

fillSummary();
fillGroups();
if (content.rules.length) {
  indexRules();
  fillGuide();
  fillExplorer();
} else {
  byId("guide").hidden = byId("explorer").hidden = true;
}
