// Predicting in the page, as ftree.predict does. A row maps a column's number to null, a number,
// a date or time of day in microseconds, or a level's code. Routes are laid out by routes.py.

// The child taken at each question, the columns asked about, and what the leaf holds.
function walk(routes, row) {
  const turns = [];
  const asked = [];
  let route = routes[0];
  while (route.length > 2) {
    const [column, firstChild, missing, thresholdOrUnseen, levels] = route;
    const value = row.get(column) ?? null;
    let child = missing;
    if (value !== null && levels) {
      child = levels.find(([code]) => code === value)?.[1] ?? thresholdOrUnseen;
    } else if (value !== null) {
      child = value <= thresholdOrUnseen ? 0 : 1;
    }
    turns.push(child);
    asked.push(column);
    route = routes[firstChild + child];
  }
  return { turns, asked, estimate: route[0], labels: route[1] };
}

// Each tree's walk, the mean of their estimates, and each output's class number.
function predict(model, row) {
  const walks = model.trees.map((routes) => walk(routes, row));
  const estimate = walks[0].estimate.map(
    (_, at) => walks.reduce((sum, each) => sum + each.estimate[at], 0) / walks.length,
  );
  return { walks, estimate, labels: model.isForest ? decide(model, estimate) : walks[0].labels };
}

// The twin of Objective.decide.
function decide({ classWeight, costs, outputs }, probabilities) {
  let merit = probabilities.map((share, at) => share * (classWeight[at] ?? 1));
  if (costs.length) {
    merit = costs.map((_, said) => -merit.reduce((sum, each, at) => sum + each * costs[at][said], 0));
  }
  if (classWeight.length || costs.length) {
    const largest = Math.max(...merit.map(Math.abs)) + 1e-300;
    merit = merit.map((each) => Math.round((each / largest) * 1e12));
  }
  return outputs.map(({ start, classes }) => {
    const own = merit.slice(start, start + classes.length);
    return own.indexOf(Math.max(...own));
  });
}
