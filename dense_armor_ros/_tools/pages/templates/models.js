const COLOURS = ["#0b69c7", "#f0a13a", "#15803d", "#a21caf", "#64748b", "#92400e", "#0891b2", "#111827"];
const RED = "#dc2626";
const labels = data.labels.map(label);
const titled = text => ({ title: { text }, automargin: true });

function acrossCheckpoints(element) {
  if (data.taken) return timeAxis([Math.min(...data.taken) - 12 * HOUR, Math.max(...data.taken) + 12 * HOUR], element);
  const ticks = [...labels.keys()].filter(place => place % Math.ceil(labels.length / 12) === 0);
  return { tickvals: ticks, ticktext: ticks.map(place => labels[place]), zeroline: false, automargin: true };
}

function drawTrend(element, title, trend, marked) {
  if (!element) return;
  const places = [...labels.keys()];
  const trace = {
    mode: "markers", text: data.names.map(label), hoverinfo: "text+y", x: data.taken ?? places, y: trend.value,
    error_y: { array: trend.stddev?.map(stddev => 2 * stddev) ?? [], color: "#9aa5b1", thickness: 1 },
    marker: {
      size: 9,
      symbol: trend.determined?.map(known => known ? "circle" : "circle-open") ?? "circle",
      color: places.map(place => marked.includes(place) ? RED : COLOURS[0]),
    },
  };
  draw(element, [trace], { height: 200, margin: { l: 50, r: 10, t: 10, b: 30 }, xaxis: acrossCheckpoints(element), yaxis: titled(title) });
}

// A checkpoint has one colour in all charts. What is wrong gets a red band behind it.
function drawCurves(element, across, title, overlays, marked, curveOf, annotations = []) {
  if (!element) return;
  const curves = overlays.map((overlay, index) => ({
    ...curveOf(overlay), mode: "lines", place: overlay.place, line: { width: 1.3, color: COLOURS[index] },
    name: labels[overlay.place] + (curveOf(overlay).y ? "" : " (not measured)"), y: curveOf(overlay).y ?? [null],
  }));
  const bands = curves.filter(curve => marked.includes(curve.place)).map(curve => ({
    ...curve, line: { width: 7, color: RED }, opacity: 0.35, showlegend: false, hoverinfo: "skip",
  }));
  const height = 210 + 10 * curves.length;
  draw(element, [...bands, ...curves], { height, xaxis: titled(across), yaxis: titled(title), annotations, showlegend: curves.length > 1 });
}

document.querySelectorAll(".joint").forEach((card, index) => {
  const { overlays, marked, ...joint } = data.joints[index];
  const chart = name => card.querySelector(`.${name}`);
  const strongest = overlays.map(overlay => overlay.lines).reduce(
    (best, lines) => (lines[0]?.amplitude ?? 0) > (best[0]?.amplitude ?? 0) ? lines : best);
  const orders = strongest.map(line => ({
    x: line.order, y: line.amplitude, text: line.order.toFixed(0), showarrow: false, xanchor: "left",
  }));
  drawTrend(chart("coulomb"), "Coulomb friction, Nm", joint.coulomb, marked.friction);
  drawTrend(chart("offset"), "Offset, Nm", joint.offset, marked.offset);
  drawTrend(chart("ripple"), `Ripple at ${joint.ripple?.order.toFixed(0)}, Nm`, joint.ripple, marked.ripple);
  drawCurves(chart("friction"), "Speed, rad/s", "Friction, Nm", overlays, marked.friction, each => ({ x: each.speed, y: each.friction }));
  drawCurves(chart("spectrum"), "Cycles a turn", "Ripple, Nm", overlays, marked.ripple, each => ({ y: each.spectrum }), orders);
});
