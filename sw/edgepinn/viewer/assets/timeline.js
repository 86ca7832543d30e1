// Skew as a line, with faults marked along the top and lost sets as bars.

export function drawTimeline(canvas, marks, [first, last]) {
  const width = (canvas.width = canvas.clientWidth * devicePixelRatio);
  const height = (canvas.height = canvas.clientHeight * devicePixelRatio);
  const pen = canvas.getContext("2d");
  const colour = (name) => getComputedStyle(canvas).getPropertyValue(`--${name}`);
  const across = (time) => ((time - first) / (last - first || 1)) * width;
  const largest = Math.max(1e-3, ...marks.map((mark) => mark.skew ?? 0));

  marks.forEach((mark, index) => {
    const left = Math.floor(across(marks[index - 1]?.time ?? first));
    const span = Math.max(Math.ceil(across(mark.time)) - left, 2);
    pen.fillStyle = colour("caution");
    if (mark.faulty) pen.fillRect(left, 0, span, 0.07 * height);
    pen.fillStyle = colour("bad");
    if (mark.lost) pen.fillRect(across(mark.time) - 2, 0, 2, height);
    if (mark.skew !== null) pen.lineTo(across(mark.time), height * (0.97 - (0.6 * mark.skew) / largest));
  });
  Object.assign(pen, { strokeStyle: colour("skew"), lineWidth: 1.5 * devicePixelRatio, lineJoin: "round" });
  pen.stroke();
  Object.assign(pen, { fillStyle: colour("faint"), font: `${11 * devicePixelRatio}px system-ui` });
  pen.fillText(`0 to ${(largest * 1e3).toFixed(1)} ms`, 0, 0.3 * height);
}
