const COLOURS = ["#0b69c7", "#f0a13a", "#15803d", "#a21caf", "#64748b", "#92400e", "#0891b2", "#111827"];
const names = data.names.map(name => label(name.slice(-30)));
const titled = text => ({ title: { text }, automargin: true });

function drawTrend(element, title, trend, marked) {
  const places = [...names.keys()];
  const every = Math.ceil(places.length / 12);
  const ticks = places.filter(place => place % every === 0);
  const trace = {
    mode: "markers", text: names, hoverinfo: "text+y",
    x: data.saved ? data.saved.map(wallClock) : places, y: trend.value,
    error_y: { array: trend.stddev.map(stddev => 2 * stddev), color: "#9aa5b1", thickness: 1 },
    marker: {
      size: 9,
      symbol: trend.determined.map(known => known ? "circle" : "circle-open"),
      color: places.map(place => marked.includes(place) ? "#dc2626" : COLOURS[0]),
    },
  };
  const byName = { tickvals: ticks, ticktext: ticks.map(place => names[place]), zeroline: false, automargin: true };
  draw(element, [trace], { height: 220, xaxis: data.saved ? titled(`Saved, in ${zone}`) : byName, yaxis: titled(title) });
}

function drawCurves(element, across, title, joint, curveOf, annotations = []) {
  const traces = joint.overlays.map((overlay, index) => ({
    ...curveOf(overlay), mode: "lines", name: names[overlay.place],
    line: { width: 1.3, color: joint.marked[0] === overlay.place ? "#dc2626" : COLOURS[index] },
  }));
  draw(element, traces, { height: 270, xaxis: titled(across), yaxis: titled(title), annotations });
}

document.querySelectorAll(".joint").forEach((card, index) => {
  const joint = data.joints[index];
  const chart = name => card.querySelector(`.${name}`);
  const strongest = joint.overlays.map(overlay => overlay.lines).reduce(
    (best, lines) => (lines[0]?.amplitude ?? 0) > (best[0]?.amplitude ?? 0) ? lines : best);
  const orders = strongest.map(line => ({
    x: line.order, y: line.amplitude, text: line.order.toFixed(0), showarrow: false, xanchor: "left",
  }));
  drawTrend(chart("coulomb"), "Coulomb friction, Nm", joint.coulomb, joint.marked);
  drawTrend(chart("offset"), "Offset, Nm", joint.offset, joint.marked);
  drawCurves(chart("friction"), "Speed, rad/s", "Friction, Nm", joint, each => ({ x: each.speed, y: each.friction }));
  drawCurves(chart("spectrum"), "Cycles a turn", "Ripple, Nm", joint, each => ({ y: each.spectrum }), orders);
});
