"use strict";
const NARROW_PIXELS = 700;
const LINE_PIXELS = 16;

// Plotly does not wrap text, so on a phone the label of a row takes two lines.
function wrapLabels(layout, width) {
  const line = new RegExp(`^(.{1,${Math.floor(width / 7.5)}}) (?=.)`);
  const annotations = layout.annotations.map((label) => ({
    ...label,
    align: "left",
    text: `${label.text} `.replace(line, "$1<br>"),
  }));
  return { ...layout, annotations, height: layout.height + LINE_PIXELS * annotations.length };
}

const figures = JSON.parse(document.getElementById("figures").textContent);
for (const [id, views] of Object.entries(figures)) {
  const card = document.getElementById(id);
  const plot = card.querySelector(".plot");
  const select = card.querySelector("select");
  const drawPlot = () => {
    let { data, layout } = views[select ? select.selectedIndex : 0];
    if (layout.annotations && plot.clientWidth < NARROW_PIXELS) layout = wrapLabels(layout, plot.clientWidth);
    // A responsive plot takes the size of its element.
    plot.style.height = `${layout.height}px`;
    plot.style.minWidth = `${layout.meta?.min_width ?? 0}px`;
    Plotly.newPlot(plot, data, layout, { responsive: true, displayModeBar: false });
  };
  select?.addEventListener("change", drawPlot);
  drawPlot();
}
