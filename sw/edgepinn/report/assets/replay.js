// A controller's run, played back: a pendulum for each angle, a bar for all else, and a cursor on each curve.

const LONGEST_REPLAY = 12; // s; a shorter run plays in real time, and the shortest are slowed to a third of this
const TRAIL = 6; // frames

/** An empty canvas, with its pen at the middle. */
function blank(canvas) {
  const width = canvas.clientWidth, height = canvas.clientHeight, pen = canvas.getContext("2d");
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.translate(width / 2, height / 2 - 10);
  pen.font = FONT;
  pen.textAlign = "center";
  return { pen, radius: Math.min(width, height - 20) / 2 - 16 };
}

/** Zero hangs down, and the angle grows anticlockwise. */
function drawPendulum({ pen, radius }, colour, { values, band }, frame) {
  const disc = (angle, reach, size, fill) => {
    pen.beginPath();
    pen.arc(reach * Math.sin(angle), reach * Math.cos(angle), size, 0, 2 * Math.PI);
    pen.fillStyle = colour(fill);
    pen.fill();
  };
  disc(0, 0, radius, "grid");
  pen.beginPath();
  pen.moveTo(0, 0);
  pen.arc(0, 0, radius + 14, Math.PI / 2 - band[1], Math.PI / 2 - band[0]);
  pen.fillStyle = colour("band");
  pen.fill();
  for (const angle of values.slice(Math.max(frame - TRAIL, 0), frame)) disc(angle, radius, 6, "band");
  pen.beginPath();
  pen.moveTo(0, 0);
  pen.lineTo(radius * Math.sin(values[frame]), radius * Math.cos(values[frame]));
  pen.strokeStyle = colour("data");
  pen.lineWidth = 3;
  pen.stroke();
  disc(0, 0, 4, "data");
  disc(values[frame], radius, 11, "fit");
}

function drawBar({ pen, radius }, colour, { values, band, range }, frame) {
  const { y, ticks: levels } = panel(-radius, radius, range), base = y(clamp(0, ...range));
  pen.fillStyle = colour("grid");
  pen.fillRect(-14, -radius, 28, 2 * radius);
  pen.fillStyle = colour("band");
  pen.fillRect(-22, y(band[1]), 44, y(band[0]) - y(band[1]));
  pen.fillStyle = colour("fit");
  pen.fillRect(-7, base, 14, y(values[frame]) - base);
  pen.fillRect(-14, y(values[frame]) - 1, 28, 2);
  pen.fillStyle = colour("faint");
  for (const tick of levels) pen.fillText(tick.text, -44, y(tick.value) + 4);
}

function drawGauge(canvas, series, frame) {
  const style = getComputedStyle(canvas), colour = (name) => style.getPropertyValue(`--${name}`);
  const sheet = blank(canvas), value = written(series.values[frame], (series.range[1] - series.range[0]) / 500);
  (series.isAngle ? drawPendulum : drawBar)(sheet, colour, series, frame);
  sheet.pen.fillStyle = colour("ink");
  sheet.pen.fillText(`${series.name} = ${value} ${series.unit}`, 0, canvas.clientHeight / 2 + 5);
}

function drawCourse(canvas, { name, values, band }, times, frame) {
  const [low, high] = band.map((end) => values.map(() => end));
  const axis = { variable: "t", variableUnit: "s" };
  const trace = { name, ...axis, times: [], unexplained: [], curveTimes: times, curve: values, low, high };
  const { pen, colours, x, floor } = drawTrace(canvas, trace, [times[0], times.at(-1)]);
  pen.fillStyle = colours.data;
  pen.fillRect(x(times[frame]), MARGIN.top, 1, floor - MARGIN.top);
}

document.querySelectorAll("#replay").forEach((section) => {
  const { times, series } = JSON.parse(section.querySelector("script").textContent);
  const [slider, button, clock] = ["input", "button", "output"].map((name) => section.querySelector(name));
  const [gauges, courses] = [".gauge", ".course"].map((name) => section.querySelectorAll(name));
  const span = times.at(-1) - times[0], speed = span / clamp(span, LONGEST_REPLAY / 3, LONGEST_REPLAY) / 1000;
  for (const each of series) each.range = padded(Math.min(...each.values, ...each.band), Math.max(...each.values, ...each.band));
  let request = null;

  const draw = () => {
    const frame = slider.valueAsNumber;
    clock.textContent = `t = ${written(times[frame], times[1] - times[0])} s`;
    series.forEach((each, i) => {
      drawGauge(gauges[i], each, frame);
      drawCourse(courses[i], each, times, frame);
    });
  };
  const pause = () => {
    request = cancelAnimationFrame(request) ?? null;
    button.textContent = "Play";
  };
  const play = () => {
    const from = times[slider.valueAsNumber % (times.length - 1)], began = performance.now();
    const advance = () => {
      const frame = nearest(times, from + speed * (performance.now() - began));
      request = requestAnimationFrame(advance);
      if (frame === times.length - 1) pause();
      if (frame === slider.valueAsNumber) return;
      slider.value = frame;
      draw();
    };
    button.textContent = "Pause";
    advance();
  };

  button.addEventListener("click", () => (request === null ? play() : pause()));
  slider.addEventListener("input", () => {
    pause();
    draw();
  });
  new ResizeObserver(draw).observe(section);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  if (!matchMedia("(prefers-reduced-motion)").matches) play();
});
