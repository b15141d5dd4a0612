// Numbers and rules in plain words. Users' text becomes text nodes, never markup.

const whole = new Intl.NumberFormat("en").format;
const twoPlaces = new Intl.NumberFormat("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 }).format;
const times = (lift) => (lift < 1.1 ? twoPlaces(lift) : whole(lift.toFixed(lift < 10 ? 1 : 0)));

/** Never rounds a share to none or to all. */
function percent(share, decimals = 1) {
  if (share < 0.01) return `${Number((100 * share).toPrecision(2))}%`;
  if (share < 1 && (100 * share).toFixed(decimals) >= 100) return percent(share, decimals + 1);
  return `${(100 * share).toFixed(decimals)}%`;
}

function element(tag, children, className = "") {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...[children].flat());
  return made;
}

const listFormat = new Intl.ListFormat("en-GB");

function itemList(items, className) {
  const parts = listFormat.formatToParts(items);
  return parts.map(({ type, value }) => (type === "element" ? element("span", value, className) : value));
}

function sentence(rule) {
  const holders = rule.antecedent.length
    ? ["baskets with ", ...itemList(rule.antecedent, "item"), " also have "]
    : ["all baskets have "];
  const also = itemList(rule.consequent, "item also");
  const odds = rule.antecedent.length ? `, ${times(rule.lift)} times the usual rate.` : ".";
  return [`${percent(rule.confidence, 0)} of `, ...holders, ...also, odds];
}

function explanations(rule) {
  const [left, right] = [rule.antecedent, rule.consequent].map((items) => listFormat.format(items));
  const baskets = rule.group ? `the baskets of ${rule.group}` : "all baskets";
  return {
    support: `${whole(rule.freq)} baskets have all of these items. That is ${percent(rule.support)} of ${baskets}.`,
    confidence:
      `${whole(rule.antecedent_freq)} baskets have ${left || "anything"}, and ${whole(rule.freq)} of them ` +
      `also have ${right}. That is ${percent(rule.confidence)}.`,
    lift:
      `Usually ${percent(rule.confidence / rule.lift)} of baskets have ${right}, so ${percent(rule.confidence)} ` +
      `is ${times(rule.lift)} times as many. A lift of 1 means no link.`,
  };
}
