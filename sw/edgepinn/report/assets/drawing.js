// One trace on a canvas: the fit over the data, and the residuals beneath on the same axis.

const MARGIN = { top: 8, right: 10, bottom: 40, between: 14 };
const FONT = "12px system-ui, sans-serif";
const PALETTE = ["faint", "rule", "grid", "data", "fit", "band", "left-out", "unexplained"];

/** The samples in view, and the curve's points with one more on each side. */
function inView(trace, [from, to]) {
  const last = firstFrom(trace.times, to);
  return {
    samples: [firstFrom(trace.times, from), last + (trace.times[last] === to)],
    points: [
      Math.max(firstFrom(trace.curveTimes, from) - 1, 0),
      Math.min(firstFrom(trace.curveTimes, to) + 1, trace.curveTimes.length),
    ],
  };
}

function bounds(values, [first, end], kept) {
  let low = Infinity, high = -Infinity;
  for (let i = first; i < end; i++) {
    if (!Number.isFinite(values[i]) || (kept && !kept[i])) continue;
    low = Math.min(low, values[i]);
    high = Math.max(high, values[i]);
  }
  return [low, high];
}

/** Neither a spike nor a boundless band may flatten the signal. */
function valueRange(trace, { samples, points }) {
  const data = bounds(trace.values, samples, trace.kept), fit = bounds(trace.curve, points);
  const low = Math.min(data[0], fit[0]), high = Math.max(data[1], fit[1]), reach = trace.wholeBand ? Infinity : high - low;
  return padded(
    clamp(bounds(trace.low, points)[0], low - reach, low),
    clamp(bounds(trace.high, points)[1], high, high + reach),
  );
}

function residualRange(trace, { samples }) {
  const [low, high] = bounds(trace.residuals, samples, trace.kept), size = Math.max(-low, high);
  return padded(-size, size);
}

function panel(top, bottom, [low, high]) {
  // A canvas drops a path with a coordinate that is far out or infinite.
  const y = (value) => clamp(bottom - ((value - low) / (high - low)) * (bottom - top), -1e4, 1e4);
  return { top, bottom, y, ticks: ticks(low, high, Math.max((bottom - top) / 42, 4)) };
}

/** Draws the view, and returns where things are, in CSS pixels. */
function drawTrace(canvas, trace, view) {
  const width = canvas.clientWidth, height = canvas.clientHeight, pen = canvas.getContext("2d");
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = FONT;
  const style = getComputedStyle(canvas);
  const colours = Object.fromEntries(PALETTE.map((name) => [name, style.getPropertyValue(`--${name}`)]));

  const seen = inView(trace, view), floor = height - MARGIN.bottom;
  const split = trace.times.length ? Math.round(0.7 * floor) : floor;
  const panels = [{ ...panel(MARGIN.top, split, valueRange(trace, seen)), title: trace.name }];
  if (trace.times.length) {
    panels.push({ ...panel(split + MARGIN.between, floor, residualRange(trace, seen)), title: "data − fit" });
  }
  const labels = panels.flatMap((each) => each.ticks.map((tick) => pen.measureText(tick.text).width));
  const left = Math.ceil(Math.max(34, ...labels)) + 24, right = width - MARGIN.right;
  const x = (time) => left + ((time - view[0]) / (view[1] - view[0])) * (right - left);
  const frame = { pen, colours, left, right, floor, x, panels };

  const origin = originOf(view), times = ticks(...view, (right - left) / 95, origin);
  drawTimeAxis(frame, trace, times, origin);
  panels.forEach((each, index) => {
    drawAxes(frame, each, times);
    pen.save();
    pen.beginPath();
    pen.rect(left, each.top, right - left, each.bottom - each.top);
    pen.clip();
    pen.fillStyle = colours.unexplained;
    for (const span of trace.unexplained) {
      const [from, to] = span.map((time) => clamp(x(time), 0, width));
      pen.fillRect(from, each.top, to - from, each.bottom - each.top);
    }
    const base = index ? (i) => trace.curve[i] : () => 0;
    drawBand(frame, trace, seen.points, (values, i) => each.y(values[i] - base(i)));
    drawSamples(frame, each, trace, index ? trace.residuals : trace.values, seen.samples);
    drawCurve(frame, trace, seen.points, (i) => each.y(trace.curve[i] - base(i)));
    drawLeftOut(frame, each, trace, index ? trace.residuals : trace.values, seen.samples);
    pen.restore();
  });
  return frame;
}

function drawTimeAxis({ pen, colours, left, right, floor, x }, trace, times, origin) {
  pen.fillStyle = colours.faint;
  pen.textAlign = "center";
  pen.textBaseline = "top";
  for (const { value, text } of times) {
    if (x(value) + pen.measureText(text).width / 2 < right + MARGIN.right) pen.fillText(text, x(value), floor + 6);
  }
  const shift = origin ? ` ${origin > 0 ? "−" : "+"} ${Math.abs(origin)}` : "";
  const unit = trace.variableUnit && ` (${trace.variableUnit})`;
  pen.fillText(trace.variable + shift + unit, (left + right) / 2, floor + 23);
}

function drawAxes({ pen, colours, left, right, x }, { top, bottom, y, ticks: levels, title }, times) {
  pen.fillStyle = colours.grid;
  for (const tick of times) pen.fillRect(Math.round(x(tick.value)), top, 1, bottom - top);
  for (const tick of levels) pen.fillRect(left, Math.round(y(tick.value)), right - left, 1);
  pen.strokeStyle = colours.rule;
  pen.strokeRect(left - 0.5, top - 0.5, right - left + 1, bottom - top + 1);
  pen.fillStyle = colours.faint;
  pen.textAlign = "right";
  pen.textBaseline = "middle";
  for (const tick of levels) pen.fillText(tick.text, left - 6, y(tick.value));
  pen.save();
  pen.translate(7, (top + bottom) / 2);
  pen.rotate(-Math.PI / 2);
  pen.textAlign = "center";
  pen.fillText(title, 0, 0, bottom - top);
  pen.restore();
}

/** The points merged to one a pixel column: its place, its highest and its lowest. */
function columns(x, times, [first, end], upper, lower) {
  const merged = [];
  for (let i = first; i < end; i++) {
    const at = x(times[i]), last = merged.at(-1), top = upper(i), bottom = lower(i);
    if (last && Math.floor(last.at) === Math.floor(at)) {
      last.top = Math.min(last.top, top);
      last.bottom = Math.max(last.bottom, bottom);
    } else merged.push({ at, top, bottom });
  }
  return merged;
}

/** An edge that is undefined leaves the band open. */
function drawBand({ pen, colours, x }, trace, points, y) {
  const edge = (values, open) => (i) => (Number.isNaN(y(values, i)) ? open : y(values, i));
  const merged = columns(x, trace.curveTimes, points, edge(trace.high, -1e4), edge(trace.low, 1e4));
  pen.beginPath();
  for (const { at, top } of merged) pen.lineTo(at, top);
  for (const { at, bottom } of merged.reverse()) pen.lineTo(at, bottom);
  pen.fillStyle = colours.band;
  pen.fill();
}

function drawCurve({ pen, colours, x, left, right }, trace, points, y) {
  let previous = 0;
  pen.beginPath();
  for (const { at, top, bottom } of columns(x, trace.curveTimes, points, y, y)) {
    const ends = Math.abs(previous - top) < Math.abs(previous - bottom) ? [top, bottom] : [bottom, top];
    for (const end of ends) pen.lineTo(at, end);
    previous = ends[1];
  }
  pen.strokeStyle = colours.fit;
  pen.lineWidth = points[1] - points[0] > right - left ? 1 : 1.5;
  pen.lineJoin = "round";
  pen.stroke();
}
