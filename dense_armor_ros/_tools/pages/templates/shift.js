const ROWS_PER_PAGE = 100;
const [armChoice, kindChoice, timeline, list, shown, earlier, later] =
  ["arm", "kind", "timeline", "list", "shown", "earlier", "later"].map(id => document.getElementById(id));
let page = 0;
for (const event of data.events) event.clock = wallClock(event.time);

const isChosenArm = arm => armChoice.value === "" || Number(armChoice.value) === arm;
const isChosen = event => isChosenArm(event.arm) && [event.kind, ""].includes(kindChoice.value);

function eventsInView() {
  const { autorange, range } = timeline.layout.xaxis;
  return data.events.filter(e => isChosen(e) && (autorange || (e.clock >= range[0] && e.clock <= range[1])));
}

// Each arm has a band of the chart, and each kind a line within that band.
function drawTimeline() {
  const arms = [...data.arms.keys()].filter(isChosenArm);
  const kinds = Object.entries(data.kinds);
  const traces = kinds.map(([kind, look], place) => {
    const events = data.events.filter(event => event.kind === kind && isChosen(event));
    return {
      name: label(look.title), mode: "markers", hoverinfo: "x+text", showlegend: true,
      x: events.map(event => event.clock),
      y: events.map(event => arms.indexOf(event.arm) + 0.7 * ((place + 0.5) / kinds.length - 0.5)),
      text: events.map(event => label(event.message.slice(0, 90))),
      customdata: events.map(event => event.number),
      marker: { color: look.colour, size: 10, line: { color: "white", width: 1 } },
    };
  });
  const picks = new Map();
  for (const [time, count] of arms.flatMap(arm => data.picks[arm])) picks.set(time, count + (picks.get(time) ?? 0));
  const hasPicks = picks.size > 0;
  const barWidth = 60000 * data.minutesPerBar;
  if (hasPicks) {
    traces.push({
      type: "bar", name: `Picks in ${data.minutesPerBar} min`, yaxis: "y2", marker: { color: "#9fd3b0" },
      x: [...picks.keys()].map(wallClock), y: [...picks.values()], width: 0.95 * barWidth, offset: 0,
    });
  }
  const bands = 20 + 55 * arms.length;
  return draw(timeline, traces, {
    height: 130 + bands + 70 * hasPicks, hovermode: "closest", uirevision: "keep the zoom",
    xaxis: { type: "date", title: { text: `Time in ${zone}` }, anchor: hasPicks ? "y2" : "y" },
    yaxis: {
      tickvals: [...arms.keys()], ticktext: arms.map(arm => label(data.arms[arm].slice(-18))), automargin: true,
      range: [arms.length - 0.5, -0.5], fixedrange: true, zeroline: false, domain: [70 * hasPicks / (70 + bands), 1],
    },
    yaxis2: { domain: [0, 55 / (70 + bands)], fixedrange: true, nticks: 3, visible: hasPicks },
  });
}

function drawList() {
  const events = eventsInView();
  const first = ROWS_PER_PAGE * page;
  const rows = events.slice(first, first + ROWS_PER_PAGE);
  shown.textContent = rows.length ? `${first + 1} to ${first + rows.length} of ${events.length}` : "None.";
  earlier.hidden = later.hidden = events.length <= ROWS_PER_PAGE;
  earlier.disabled = page === 0;
  later.disabled = first + rows.length >= events.length;
  list.querySelectorAll(".js-plotly-plot").forEach(Plotly.purge);
  list.replaceChildren(...rows.map(rowOf));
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
  row.addEventListener("toggle", () => row.open && drawClip(event, row));
  return row;
}

function drawClip(event, row) {
  const clip = data.clips[event.number];
  const caption = row.querySelector("p");
  if (!clip) {
    caption.textContent = event.clip ? `Its clip is not on this page: see ${event.clip} in the journal.` : "It has no clip.";
    return;
  }
  const hasForce = clip.force.some(value => value !== null);
  const force = hasForce ? `The force on the tool peaks at ${Math.max(...clip.force).toFixed(0)} N.` : "This clip does not hold the force.";
  caption.textContent = `${force} Efforts are in the driver's unit, usually Nm. The file is ${event.clip}.`;
  const panels = clip.joints.map(joint => [label(joint.name), [
    { name: "measured", y: joint.measured, line: { color: "#9aa5b1", width: 3 } },
    { name: "predicted", y: joint.predicted, line: { color: "#0b69c7", width: 1.2 } },
  ]]);
  if (hasForce) panels.unshift(["Force, N", [{ name: "force", y: clip.force, line: { color: "#c2410c" } }]]);
  const traces = panels.flatMap(([, curves], place) => curves.map(curve => ({
    ...curve, x: clip.time, mode: "lines", yaxis: `y${place ? place + 1 : ""}`,
    legendgroup: curve.name, showlegend: place === Number(hasForce),
  })));
  const titles = panels.map(([text], place) => ({
    text, showarrow: false, xref: "paper", x: 0, xanchor: "left",
    yref: `y${place ? place + 1 : ""} domain`, y: 1, yanchor: "bottom",
  }));
  draw(row.querySelector(".chart"), traces, {
    height: 100 + 95 * panels.length, annotations: titles, hovermode: "x",
    grid: { rows: panels.length, columns: 1, ygap: 0.3 },
    margin: { l: 50, r: 10, t: 55, b: 45 },
    legend: { orientation: "h", x: 0, y: 1, yref: "container", yanchor: "top" },
    xaxis: { title: { text: "Seconds from the event's start" } },
  });
}

async function openEvent(number) {
  if (!eventsInView().some(event => event.number === number)) {
    armChoice.value = kindChoice.value = "";
    await drawTimeline();
    await Plotly.relayout(timeline, { "xaxis.autorange": true });
  }
  page = Math.floor(eventsInView().findIndex(event => event.number === number) / ROWS_PER_PAGE);
  drawList();
  const row = document.getElementById(`event-${number}`);
  row.open = true;
  row.scrollIntoView();
}

function showFirstPage() {
  page = 0;
  drawList();
}

armChoice.onchange = kindChoice.onchange = () => drawTimeline().then(showFirstPage);
earlier.onclick = () => { page -= 1; drawList(); };
later.onclick = () => { page += 1; drawList(); };
for (const link of document.querySelectorAll("a[data-number]")) {
  link.onclick = click => { click.preventDefault(); openEvent(Number(link.dataset.number)); };
}
drawTimeline().then(() => {
  drawList();
  timeline.on("plotly_relayout", change => Object.keys(change).some(key => key.startsWith("xaxis")) && showFirstPage());
  timeline.on("plotly_click", ({ points: [point] }) => point.customdata !== undefined && openEvent(point.customdata));
});
