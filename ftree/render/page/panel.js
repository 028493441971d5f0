// The panel beside the tree: a node's details, and the form for a row.

// Strings among the children become text, never markup.
function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.flat().filter((child) => child !== null));
  return made;
}

function swatch(colour) {
  return colour ? element("i", { className: "swatch", style: `background:${colour}` }) : null;
}

function stackedBar(mix, length) {
  const pieces = mix.map(([colour, share]) =>
    element("i", { style: `background:${colour};width:${100 * share * length}%` }),
  );
  return element("span", { className: "stack" }, pieces);
}

function barLine(label, mix, length, figure) {
  return element(
    "div",
    { className: "bar-line" },
    element("span", { title: label }, label),
    stackedBar(mix, length),
    element("span", {}, figure),
  );
}

function factsTable([[, ...headings], ...facts]) {
  const lines = facts.map(([colour, name, ...figures]) =>
    element(
      "tr",
      {},
      element("td", {}, swatch(colour), name),
      figures.map((figure) => element("td", { className: "figure" }, figure)),
    ),
  );
  const head = headings.map((heading) => element("th", { className: "figure" }, heading));
  return element("table", {}, element("tr", {}, head), lines);
}

// The rows at a question, by their value in its column, under the answer that takes them.
function distribution(node) {
  const longest = Math.max(...node.bars.map(([, , rows]) => rows));
  return node.children.flatMap((child, number) => [
    element("h4", {}, child.condition),
    ...node.bars
      .filter(([, taken]) => taken === number)
      .map(([label, , rows, mix]) => barLine(label, mix, rows / longest, rows.toLocaleString("en"))),
  ]);
}

function steps(node, note = () => "") {
  const items = lineage(node).slice(1).map((each, at) =>
    element("li", {}, each.condition, element("small", {}, note(at))),
  );
  return items.length ? [element("h4", {}, "The way here"), element("ol", {}, items)] : [];
}

function nodeDetails(node) {
  return [
    element("h3", {}, node.title),
    ...(node.facts.length ? [factsTable(node.facts)] : []),
    ...distribution(node),
    ...steps(node),
  ];
}

const INPUT_TYPES = { number: "number", date: "date", datetime: "datetime-local", time: "time" };

// Periods are typed as text: no browser has an input for quarters, and some have none for months.
const PERIOD_INPUTS = {
  month: { pattern: "[0-9]{4}-(0[1-9]|1[0-2])", placeholder: "YYYY-MM", months: 1 },
  quarter: { pattern: "[0-9]{4}[Qq][1-4]", placeholder: "YYYYQn", months: 3 },
  year: { pattern: "[0-9]{4}", placeholder: "YYYY", months: 12 },
};

function field(feature) {
  let input;
  if (feature.period) {
    const { pattern, placeholder } = PERIOD_INPUTS[feature.period];
    input = element("input", { type: "text", pattern, placeholder });
  } else if (INPUT_TYPES[feature.kind]) {
    input = element("input", { type: INPUT_TYPES[feature.kind], step: "any", placeholder: "blank" });
  } else {
    const levels = [...feature.levels, "(any other)"].map((level, code) => new Option(level, code));
    input = element("select", {}, new Option("(blank)", ""), levels);
  }
  input.name = `column-${feature.column}`;
  return element("label", {}, element("span", { title: feature.name }, feature.name), input);
}

function parseInput(input, { kind, period, levels, unseenIsMissing }) {
  if (input.value === "") return null;
  if (period) {
    const [year, ordinal = 1] = input.value.split(/\D/).map(Number);
    return new Date(0).setUTCFullYear(year, (ordinal - 1) * PERIOD_INPUTS[period].months) * 1000;
  }
  if (kind !== "number" && INPUT_TYPES[kind]) return input.valueAsNumber * 1000;
  const value = Number(input.value);
  return unseenIsMissing && value === levels.length ? null : value;
}

function readRow(form, features) {
  return new Map(
    features.map((feature) => [
      feature.column,
      parseInput(form.elements[`column-${feature.column}`], feature),
    ]),
  );
}

function shortNumber(number, digits) {
  const whole = Math.abs(number) >= 10 ** (digits - 1);
  const short = Number(whole ? number.toFixed(0) : number.toPrecision(digits));
  return short.toLocaleString("en", { maximumSignificantDigits: 21 });
}

// As format_probability in estimates.py.
function formatProbability(probability) {
  if (probability > 0 && probability < 0.001) return "<0.1%";
  if (probability > 0.999 && probability < 1) return ">99.9%";
  const digits = probability % 1 && (probability < 0.01 || probability > 0.99) ? 1 : 0;
  return probability.toLocaleString("en", {
    style: "percent",
    minimumFractionDigits: digits,
    roundingMode: "halfEven",
  });
}

function verdict(model, { estimate, labels }) {
  return model.outputs.flatMap(({ name, classes, colours, start }, output) => {
    const said = classes[labels[output]] ?? shortNumber(estimate[output], model.digits);
    const likeliest = classes
      .map((label, at) => [label, colours[at], estimate[start + at]])
      .filter(([, , share]) => share > 0 || classes.length === 2)
      .sort((a, b) => (b[0] === said) - (a[0] === said) || b[2] - a[2])
      .slice(0, 4);
    return [
      element("h3", {}, `${name}: `, element("b", { className: "prediction" }, said)),
      ...likeliest.map(([label, fill, share]) =>
        barLine(label, [[fill, 1]], share, formatProbability(share)),
      ),
    ];
  });
}
