// The scatter and the bars, and what all charts share.

const PALE = [150, 210, 208];
const DARK = [10, 62, 92];
const GRID = "#e9eef2";
const LOG_TICKS = [-5, -4, -3, -2, -1, 0, 1, 2].flatMap((power) => [1, 3].map((digit) => Number(`${digit}e${power}`)));
const LOG_AXIS = { type: "log", tickvals: LOG_TICKS, ticktext: LOG_TICKS.map((tick) => `${tick}%`) };

/** Plotly reads labels as a kind of HTML. */
const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const clipped = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);
const shade = (depth) => `rgb(${PALE.map((pale, at) => Math.round(pale + depth * (DARK[at] - pale)))})`;

function draw(id, trace, layout) {
  const font = { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#17242f" };
  const hoverlabel = { bgcolor: "white", bordercolor: "#c5cfd7", font, align: "left" };
  return Plotly.react(id, [trace], { font, hoverlabel, ...layout }, { displayModeBar: false, responsive: true });
}

function hoverText(rule) {
  const side = (items) => `<b>${literal(clipped(items.join(", ") || "anything", 60))}</b>`;
  return [
    rule.group && literal(rule.group),
    `If a basket has ${side(rule.antecedent)}`,
    `it also has ${side(rule.consequent)}`,
    `${percent(rule.confidence)} of the time: lift ${twoPlaces(rule.lift)}, ${whole(rule.freq)} baskets`,
  ]
    .filter(Boolean)
    .join("<br>");
}

/** Places a lift between the lowest and the highest of `rules`, on a log scale, as lifts are ratios. */
function liftScale(rules) {
  const logs = rules.map((rule) => Math.log(rule.lift));
  const [low, high] = [Math.min(...logs), Math.max(...logs)];
  return {
    depthOf: (lift) => (high > low ? (Math.log(lift) - low) / (high - low) : 0.5),
    liftAt: (depth) => Math.exp(low + depth * (high - low)),
  };
}

function drawScatter(rules, scale) {
  const dots = [...rules].reverse(); // the highest lift on top
  const ticks = [0, 0.5, 1];
  const marker = {
    size: rules.length > 500 ? 6 : 9,
    opacity: 0.85,
    line: { color: "white", width: rules.length > 500 ? 0 : 0.5 },
    color: dots.map((rule) => scale.depthOf(rule.lift)),
    colorscale: [0, 1].map((depth) => [depth, shade(depth)]),
    cmin: 0,
    cmax: 1,
    colorbar: {
      title: { text: "Lift", side: "right" },
      tickvals: ticks,
      ticktext: ticks.map((depth) => times(scale.liftAt(depth))),
      thickness: 10,
      outlinewidth: 0,
    },
  };
  const axis = (text) => ({ title: { text, standoff: 8 }, ticksuffix: "%", gridcolor: GRID, zeroline: false, automargin: true });
  const supports = dots.map((rule) => 100 * rule.support);
  const isWide = Math.max(...supports) > 10 * Math.min(...supports);
  return draw(
    "scatter",
    {
      type: "scatter",
      mode: "markers",
      x: supports,
      y: dots.map((rule) => 100 * rule.confidence),
      text: dots.map(hoverText),
      hoverinfo: "text",
      marker,
    },
    {
      margin: { l: 50, r: 0, t: 16, b: 40 },
      xaxis: { ...axis("Support: how common"), ...(isWide && LOG_AXIS) },
      yaxis: axis("Confidence: how reliable"),
    },
  );
}

function drawTopItems(items, baskets) {
  const places = items.map((_, place) => place); // two items may share a name
  return draw(
    "top-items",
    {
      type: "bar",
      orientation: "h",
      y: places,
      x: items.map((item) => item.freq),
      text: items.map((item) => percent(item.freq / baskets)),
      textposition: "outside",
      cliponaxis: false,
      hovertext: items.map((item) => `${literal(item.label)}: ${whole(item.freq)} baskets`),
      hoverinfo: "text",
      marker: { color: "#3f9aa3" },
    },
    {
      margin: { l: 0, r: 48, t: 12, b: 0, pad: 8 },
      bargap: 0.35,
      xaxis: { visible: false, fixedrange: true },
      yaxis: {
        tickvals: places,
        ticktext: items.map((item) => literal(clipped(item.label, 32))),
        autorange: "reversed",
        automargin: true,
        fixedrange: true,
        showgrid: false,
        zeroline: false,
      },
    },
  );
}
