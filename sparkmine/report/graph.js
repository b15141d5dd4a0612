// The graph of the strongest rules: lines run from items to a rule's dot, and arrows from there to items.

const GRAPH_EDGES = 32;
const GRAPH_ITEMS = 20;
const LABEL_LETTERS = 24;
const STEPS = 400;

/** `rules` come highest lift first. Each must bring a new item, or one bundle's many rules would fill the graph. */
function strongest(rules) {
  const [chosen, items] = [[], new Set()];
  let edges = 0;
  for (const rule of rules) {
    if (rule.codes.every((code) => items.has(code))) continue;
    chosen.push(rule);
    edges += rule.codes.length;
    for (const code of rule.codes) items.add(code);
    if (edges >= GRAPH_EDGES || items.size >= GRAPH_ITEMS) break;
  }
  return chosen;
}

/** Nodes are boxes, with half their width and height in pixels. */
function graphOf(rules) {
  const pen = document.createElement("canvas").getContext("2d");
  pen.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  const most = Math.max(...rules.map((rule) => rule.freq));
  const [items, dots, edges] = [new Map(), [], []];
  for (const rule of rules) {
    const radius = 4 + 6 * Math.sqrt(rule.freq / most);
    const dot = { rule, half: [radius, radius] };
    dots.push(dot);
    [...rule.antecedent, ...rule.consequent].forEach((name, at) => {
      const [code, text] = [rule.codes[at], clipped(name, LABEL_LETTERS)];
      if (!items.has(code)) items.set(code, { name, text, half: [pen.measureText(text).width / 2 + 5, 11] });
      edges.push({ dot, item: items.get(code), isArrow: at >= rule.antecedent.length });
    });
  }
  return { items: [...items.values()], dots, edges };
}

const gapOf = (a, b) => a.at.map((part, axis) => part - b.at[axis]);

/** A force layout that cools: nodes repel each other, and edges and the centre pull them in. */
function settleNodes(nodes, edges) {
  const push = (node, gap, strength) => gap.forEach((part, axis) => (node.force[axis] += part * strength));
  nodes.forEach((node, at) => (node.at = [Math.cos(at / 6), Math.sin(at / 6)].map((part) => part * (2 + (at % 5) / 5))));
  for (let step = 0; step < STEPS; step++) {
    for (const node of nodes) {
      node.force = node.at.map((part) => -1.2 * part);
      for (const other of nodes) push(node, gapOf(node, other), 1 / (Math.hypot(...gapOf(node, other)) ** 2 + 1e-3));
    }
    for (const { dot, item } of edges) {
      const gap = gapOf(dot, item);
      push(dot, gap, -1.2 * Math.hypot(...gap));
      push(item, gap, 1.2 * Math.hypot(...gap));
    }
    const heat = 2 * (1 - step / STEPS) ** 2;
    for (const node of nodes) {
      const share = Math.min(1, heat / Math.hypot(...node.force));
      node.at = node.at.map((part, axis) => part + share * node.force[axis]);
    }
  }
}

/** Stretch the layout over `size` pixels, and part the boxes that overlap. */
function fitNodes(nodes, size) {
  const room = (node, axis) => size[axis] / 2 - node.half[axis] - 4;
  for (const axis of [0, 1]) {
    const places = nodes.map((node) => node.at[axis]);
    const [low, high] = [Math.min(...places), Math.max(...places)];
    const span = Math.max(high - low, 4); // a handful of nodes stays together
    for (const node of nodes) node.at[axis] = ((2 * node.at[axis] - low - high) / span) * room(node, axis);
  }
  for (let step = 0; step < STEPS; step++) {
    for (const node of nodes) {
      for (const other of nodes.filter((other) => other !== node)) {
        const gap = gapOf(node, other);
        const margin = node.rule || other.rule ? 18 : 6; // an arrow needs room
        const overlap = gap.map((part, axis) => node.half[axis] + other.half[axis] + margin - Math.abs(part));
        const axis = overlap[0] < overlap[1] ? 0 : 1;
        if (overlap[axis] > 0) node.at[axis] += ((gap[axis] < 0 ? -1 : 1) * overlap[axis]) / 4;
      }
      node.at = node.at.map((part, axis) => Math.max(-room(node, axis), Math.min(room(node, axis), part)));
    }
  }
}

function lineOf({ dot, item, isArrow }) {
  const gap = gapOf(dot, item);
  const toBorder = Math.min(...gap.map((part, axis) => (item.half[axis] + 1) / Math.abs(part)), 1);
  const [x, y] = item.at.map((part, axis) => part + toBorder * gap[axis]);
  const tail = { ax: dot.at[0], ay: dot.at[1], axref: "x", ayref: "y", startstandoff: dot.half[0] };
  return { x, y, ...tail, arrowwidth: 1.4, arrowhead: isArrow ? 2 : 0, arrowcolor: isArrow ? "#0b6b7a" : "#aab6c0" };
}

function drawGraph(rules, scale) {
  const { items, dots, edges } = graphOf(strongest(rules));
  const { clientWidth, clientHeight } = document.getElementById("graph");
  settleNodes([...items, ...dots], edges);
  fitNodes([...items, ...dots], [clientWidth, clientHeight]);
  const offered = new Set(edges.filter((edge) => edge.isArrow).map((edge) => edge.item));
  const labels = items.map((item) => ({
    x: item.at[0],
    y: item.at[1],
    text: literal(item.text),
    hovertext: literal(item.name),
    showarrow: false,
    borderpad: 2,
    bgcolor: offered.has(item) ? "#d9f1f0" : "#e9eef2",
  }));
  const axis = (length) => ({ range: [-length / 2, length / 2], visible: false, fixedrange: true });
  return draw(
    "graph",
    {
      type: "scatter",
      mode: "markers",
      x: dots.map((dot) => dot.at[0]),
      y: dots.map((dot) => dot.at[1]),
      text: dots.map((dot) => hoverText(dot.rule)),
      hoverinfo: "text",
      marker: {
        size: dots.map((dot) => 2 * dot.half[0]),
        color: dots.map((dot) => shade(scale.depthOf(dot.rule.lift))),
        opacity: 1,
      },
    },
    {
      margin: { l: 0, r: 0, t: 0, b: 0 },
      xaxis: axis(clientWidth),
      yaxis: axis(clientHeight),
      annotations: [...edges.map(lineOf), ...labels],
    },
  );
}
