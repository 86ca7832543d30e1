// Small fixed charts, drawn as traces with no samples: a line, with its band, or the area under it if it is a histogram.

document.querySelectorAll("canvas.chart").forEach((canvas) => {
  const { x, y, filled, high = y, low = filled ? y.map(() => 0) : y, view, ...titles } = JSON.parse(canvas.nextElementSibling.textContent);
  const trace = { ...titles, times: [], unexplained: [], curveTimes: x, curve: y, high, low };
  const draw = () => canvas.clientWidth && drawTrace(canvas, trace, view);
  new ResizeObserver(draw).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
});
