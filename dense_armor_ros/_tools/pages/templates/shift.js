// The timeline and the totals come from the counts of all incidents; the list has only some rows.
const ROWS_PER_PAGE = 100;
const COLUMNS = 150; // into which the timeline sorts its counts
const [armChoice, from, to, all, timeline, totals, list, shown, earlier, later] =
  ["arm", "from", "to", "all", "timeline", "totals", "list", "shown", "earlier", "later"].map(id => document.getElementById(id));
const kindChoices = [...document.querySelectorAll("#legend input")];
const margin = Math.max(0.02 * (data.span[1] - data.span[0]), 1000);
const whole = [data.span[0] - margin, data.span[1] + margin];
let view = whole;
let page = 0;

const chosenArms = () => [...data.arms.keys()].filter(arm => ["", String(arm)].includes(armChoice.value));
const chosenKinds = () => kindChoices.filter(box => box.checked).map(box => box.value);
const isInView = time => time >= view[0] && time < view[1];
const sum = pairs => pairs.reduce((total, [, count]) => total + count, 0);
const figure = number => number.toLocaleString();

function eventsInView() {
  const [arms, kinds] = [chosenArms(), chosenKinds()];
  return data.events.filter(event => arms.includes(event.arm) && kinds.includes(event.kind) && isInView(event.time));
}

// Return the time and the count of each column in view that has any.
function columns(arm, steps = [], number = COLUMNS) {
  const unit = 1000 * data.counts[arm].seconds;
  const width = (view[1] - view[0]) / number;
  const found = new Map();
  for (let index = 0, time = 0; index < steps.length; index += 2) {
    time += unit * steps[index];
    const column = Math.floor((time - view[0]) / width);
    if (isInView(time)) found.set(column, steps[index + 1] + (found.get(column) ?? 0));
  }
  return [...found].map(([column, count]) => [view[0] + (column + 0.5) * width, count]);
}

const incidentsOf = (arm, kind) => columns(arm, data.counts[arm].kinds[kind]);
const totalOf = kind => sum(chosenArms().flatMap(arm => incidentsOf(arm, kind)));
const picksInView = () => chosenArms().flatMap(arm => columns(arm, data.counts[arm].picks, COLUMNS / 3));

// Each arm has a band of the chart, and each kind a line within that band.
function drawTimeline() {
  const arms = chosenArms();
  const kinds = chosenKinds();
  const traces = kinds.map((kind, place) => {
    const dots = arms.flatMap((arm, band) => incidentsOf(arm, kind).map(([time, count]) => ({ arm, band, time, count })));
    return {
      mode: "markers", hoverinfo: "text",
      x: dots.map(dot => dot.time),
      y: dots.map(dot => dot.band + 0.7 * ((place + 0.5) / kinds.length - 0.5)),
      text: dots.map(dot => `${figure(dot.count)} × ${label(data.kinds[kind].title)}, about ${inOwnZone.format(dot.time)}`),
      customdata: dots.map(dot => ({ arm: dot.arm, kind })),
      marker: { color: data.kinds[kind].colour, size: dots.map(dot => 8 + 3 * Math.log10(dot.count)) },
    };
  });
  const picks = picksInView();
  const hasPicks = picks.length > 0;
  traces.push({
    type: "bar", yaxis: "y2", marker: { color: "#9fd3b0" }, hoverinfo: "y", width: 2.8 * (view[1] - view[0]) / COLUMNS,
    x: picks.map(([time]) => time), y: picks.map(([, count]) => count),
  });
  const bands = 20 + 55 * arms.length;
  return draw(timeline, traces, {
    height: 90 + bands + 70 * hasPicks, hovermode: "closest", showlegend: false, barmode: "stack", margin: { l: 50, r: 25, t: 5, b: 60 },
    xaxis: { ...timeAxis(view, timeline), anchor: hasPicks ? "y2" : "y" },
    yaxis: {
      tickvals: [...arms.keys()], ticktext: arms.map(arm => label(data.labels[arm])), automargin: true,
      range: [arms.length - 0.5, -0.5], fixedrange: true, zeroline: false, domain: [70 * hasPicks / (70 + bands), 1],
    },
    yaxis2: { domain: [0, 55 / (70 + bands)], fixedrange: true, nticks: 3, visible: hasPicks, title: { text: "Picks" } },
  });
}

function drawTotals() {
  const counts = chosenKinds().map(kind => `${data.kinds[kind].title}: ${figure(totalOf(kind))}.`);
  const span = `From ${inOwnZone.format(view[0])} to ${inOwnZone.format(view[1])}.`;
  totals.textContent = [span, `Parts picked: ${figure(sum(picksInView()))}.`, ...counts].join(" ");
  [from.value, to.value] = view.map(wallClock);
}

function drawList(rowsPerPage = ROWS_PER_PAGE) {
  const events = eventsInView();
  const first = rowsPerPage === Infinity ? 0 : rowsPerPage * page;
  const rows = events.slice(first, first + rowsPerPage);
  const unlisted = chosenKinds().reduce((total, kind) => total + totalOf(kind), 0) - events.length;
  const more = `${figure(unlisted)} ${rows.length ? "more " : ""}are not listed here: \`torques events\` has them all.`;
  const listed = `${figure(first + 1)} to ${figure(first + rows.length)} of ${figure(events.length)}.`;
  shown.textContent = [rows.length && listed, unlisted > 0 && more].filter(Boolean).join(" ") || "None.";
  earlier.hidden = later.hidden = events.length <= rowsPerPage;
  earlier.disabled = page === 0;
  later.disabled = first + rows.length >= events.length;
  const open = new Map([...list.querySelectorAll("details[open]")].map(row => [row.id, row]));
  list.replaceChildren(...rows.map(event => open.get(`event-${event.number}`) ?? rowOf(event)));
}

function rowOf(event) {
  const row = document.getElementById("row").content.firstElementChild.cloneNode(true);
  const [time, arm, kind, message] = row.querySelector("summary").children;
  row.id = `event-${event.number}`;
  time.textContent = inOwnZone.format(event.time);
  arm.textContent = data.arms[event.arm];
  kind.textContent = data.kinds[event.kind].title;
  kind.style.setProperty("--colour", data.kinds[event.kind].colour);
  message.textContent = event.message;
  message.classList.toggle("has-clip", event.number in data.clips);
  row.addEventListener("toggle", () => row.open ? drawClip(event, row) : Plotly.purge(row.querySelector(".chart")));
  return row;
}

// The counts are by whole seconds, so the view is too.
function show(span = view) {
  if (span[0] < span[1]) view = [1000 * Math.floor(span[0] / 1000), 1000 * Math.ceil(span[1] / 1000)];
  page = 0;
  drawTotals();
  drawList();
  return drawTimeline();
}

function openEvent(number) {
  if (!eventsInView().some(event => event.number === number)) {
    armChoice.value = "";
    for (const box of kindChoices) box.checked = true;
    show(whole);
  }
  page = Math.floor(eventsInView().findIndex(event => event.number === number) / ROWS_PER_PAGE);
  drawList();
  const row = document.getElementById(`event-${number}`);
  row.open = true;
  row.scrollIntoView();
}

function openNearest({ x, customdata: dot }) {
  const isNear = event => Math.abs(event.time - x) <= 1000 + (view[1] - view[0]) / COLUMNS;
  const event = dot && eventsInView().find(each => each.arm === dot.arm && each.kind === dot.kind && isNear(each));
  if (event) openEvent(event.number);
}

if (data.span.length) {
  for (const choice of [armChoice, ...kindChoices]) choice.onchange = () => show();
  from.onchange = () => show([new Date(from.value).getTime(), view[1]]);
  to.onchange = () => show([view[0], new Date(to.value).getTime()]);
  all.onclick = () => show(whole);
  earlier.onclick = () => { page -= 1; drawList(); };
  later.onclick = () => { page += 1; drawList(); };
  for (const link of document.querySelectorAll("a[data-number]")) {
    link.onclick = click => { click.preventDefault(); openEvent(Number(link.dataset.number)); };
  }
  addEventListener("beforeprint", () => drawList(Infinity));
  addEventListener("afterprint", () => drawList());
  show(whole).then(() => {
    timeline.on("plotly_relayout", change => "xaxis.range[0]" in change && show([change["xaxis.range[0]"], change["xaxis.range[1]"]]));
    timeline.on("plotly_doubleclick", () => show(whole));
    timeline.on("plotly_click", ({ points: [point] }) => openNearest(point));
  });
}
