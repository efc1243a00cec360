// What both pages share. Text from users' files reaches the page only through `textContent`, and
// reaches Plotly, which reads some HTML in its labels, only through `label`.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const PRINT_WIDTH = 640; // CSS pixels that a chart may take on paper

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

// Plotly knows no time zones, so it is given what the reader's clock showed.
function wallClock(milliseconds) {
  const offset = 60000 * new Date(milliseconds).getTimezoneOffset();
  return new Date(milliseconds - offset).toISOString().slice(0, -1).replace("T", " ");
}

function draw(element, traces, layout) {
  const look = {
    font: { family: "system-ui, sans-serif", size: 12 },
    margin: { l: 50, r: 10, t: 30, b: 45 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
  };
  const options = { responsive: true, displaylogo: false, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]] };
  element.style.height = `${layout.height}px`;
  return Plotly.react(element, traces, { ...look, ...layout }, options);
}

addEventListener("beforeprint", () => {
  for (const chart of document.querySelectorAll(".js-plotly-plot")) {
    chart.style.setProperty("--print-zoom", Math.min(PRINT_WIDTH / chart.clientWidth, 1));
  }
});
