function drawClip(event, row) {
  const clip = data.clips[event.number];
  const caption = row.querySelector("p");
  if (!clip) {
    caption.textContent = event.clip ? `Its clip is not on this page: see ${event.clip} in the journal.`
      : event.deleted ? "Its clip has been deleted, as the oldest are to make room." : "It has no clip.";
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
