// What both pages share. Text from users' files reaches the page only through `textContent`, and
// reaches Plotly, which reads some HTML in its labels, only through `label`.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const PRINT_WIDTH = 660; // CSS pixels that a chart may take on paper
const HOUR = 3600000; // ms

const inOwnZone = new Intl.DateTimeFormat(undefined, {
  year: "numeric", month: "short", day: "numeric",
  hour: "2-digit", minute: "2-digit", second: "2-digit", timeZoneName: "short",
});
const zone = inOwnZone.resolvedOptions().timeZone;
for (const time of document.querySelectorAll("time")) {
  time.textContent = inOwnZone.format(new Date(time.dateTime));
}

function label(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

// What the reader's clock showed, as a field for a date and a time takes it.
function wallClock(milliseconds) {
  return new Date(milliseconds - offsetAt(milliseconds)).toISOString().slice(0, 19);
}

function offsetAt(milliseconds) {
  return 60000 * new Date(milliseconds).getTimezoneOffset();
}

// Plotly knows no time zones. So the axis is in Unix time, which runs on when the clocks go back,
// and only its labels are local.
function timeAxis([start, end], element) {
  const least = (end - start) / Math.max(Math.min(element.clientWidth, PRINT_WIDTH) / 110, 2);
  const minutes = [1 / 60, 1 / 12, 1 / 4, 1, 2, 5, 15, 30, 60, 120, 180, 360, 720, 1440];
  const step = minutes.map(each => 60000 * each).find(each => each >= least) ?? 24 * HOUR * Math.ceil(least / (24 * HOUR));
  const tickvals = [];
  for (let time = Math.ceil((start - offsetAt(start)) / step) * step + offsetAt(start); time <= end; time += step) tickvals.push(time);
  const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
  const clock = new Intl.DateTimeFormat(undefined, { timeStyle: step < 60000 ? "medium" : "short" });
  const ticktext = tickvals.map(time => step < 24 * HOUR ? `${clock.format(time)}<br>${day.format(time)}` : day.format(time + HOUR));
  return { type: "linear", range: [start, end], tickvals, ticktext, tickangle: 0, zeroline: false, automargin: true, title: { text: `Time in ${zone}` } };
}

function draw(element, traces, layout) {
  const look = {
    font: { family: "system-ui, sans-serif", size: 12 },
    margin: { l: 50, r: 10, t: 30, b: 45 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger scrolls the page
  };
  const options = { responsive: true, displayModeBar: false, showTips: false, doubleClick: element.id ? false : "autosize" };
  element.style.height = `${layout.height}px`;
  return Plotly.react(element, traces, { ...look, ...layout }, options);
}

// Charts are laid out anew for paper, so that their letters keep their size.
function resizeCharts(widthOf) {
  for (const chart of document.querySelectorAll(".js-plotly-plot")) Plotly.relayout(chart, { width: widthOf(chart) });
}
addEventListener("beforeprint", () => resizeCharts(chart => chart.closest(".joint") ? PRINT_WIDTH / 2 - 15 : PRINT_WIDTH));
addEventListener("afterprint", () => resizeCharts(() => null));
