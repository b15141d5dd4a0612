// What the reader has chosen. It lives in the address alone, so that a link, Back and the page cannot disagree.

const FIELDS = ["search", "side", "group", "categories", ...Object.keys(FLOORS)];
const KEYS = [...FIELDS, "family", "dot", "sort", "reverse", "page"];

let choice;

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  choice = Object.fromEntries(KEYS.map((key) => [key, given.get(key) ?? ""]));
  choice.product = given.getAll("product");
  if (!["text", ...content.numbers, ...(isGrouped ? ["group"] : [])].includes(choice.sort)) choice.sort = "";
}

/** The address of the present choice with some changes. Any change leads back to the first page. */
function addressOf(changes) {
  const next = { ...choice, page: "", ...changes };
  const pairs = [...next.product.map((code) => ["product", code]), ...KEYS.map((key) => [key, next[key]]).filter(([, value]) => value)];
  return `#${new URLSearchParams(pairs)}`;
}

/** `amends` replaces the last step, so that Back undoes a word and not a letter. */
function choose(changes, amends = false) {
  const address = addressOf(changes);
  if (address !== (location.hash || "#")) history[amends ? "replaceState" : "pushState"](null, "", address);
  showChoice();
}

/** All that goes with one product. The group and the floors stay. */
const withProduct = (product) => ({ product: [product.code], search: "", side: "", family: "", dot: "" });
const nothingChosen = () => ({ ...Object.fromEntries(KEYS.map((key) => [key, ""])), product: [] });
