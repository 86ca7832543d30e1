// One camera's card: its picture, its health, and the corners clicked on it.

const STOPS = [[8, 6, 30], [74, 16, 108], [160, 42, 98], [228, 92, 50], [250, 170, 28], [252, 250, 190]];

function colour(share) {
  const place = Math.min(Math.max(share, 0), 1) * (STOPS.length - 1);
  const stop = Math.min(Math.floor(place), STOPS.length - 2);
  return [...STOPS[stop].map((from, part) => from + (STOPS[stop + 1][part] - from) * (place - stop)), 255];
}

export function paint(canvas, values, [low, high]) {
  const pixels = new ImageData(canvas.width, canvas.height);
  values.forEach((value, index) => {
    if (value !== null) pixels.data.set(colour((value - low) / (high - low || 1)), 4 * index);
  });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
}

export function extremes(values) {
  const known = values.filter((value) => value !== null);
  return [Math.min(...known), Math.max(...known)];
}

export const degrees = (celsius) => `${celsius.toFixed(1)} °C`;
export const listFaults = (faults) => Object.entries(faults).map(([name, times]) => `${name} ×${times}`).join(", ");

function shape(name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}

export class Camera {
  corners = [];
  image = null;
  pointer = null;

  constructor(number, { kind, shape: [rows, columns], problem }, showsDegrees, onCorners) {
    Object.assign(this, { number, rows, columns, problem, showsDegrees });
    this.subpagesAnImage = kind === "MLX90640" ? 2 : 1;
    this.card = document.querySelector("#camera").content.firstElementChild.cloneNode(true);
    this.part("strong").textContent = `Camera ${number}`;
    Object.assign(this.part("canvas"), { width: columns, height: rows });
    const overlay = this.part("svg");
    overlay.setAttribute("viewBox", `0 0 ${columns} ${rows}`);
    overlay.onpointermove = (event) => this.point(this.place(event));
    overlay.onpointerleave = () => this.point(null);
    overlay.onclick = (event) => {
      this.corners = this.corners.length < 4 ? [...this.corners, this.place(event)] : [];
      this.drawCorners();
      onCorners();
    };
  }

  part(selector) {
    return this.card.querySelector(selector);
  }

  // In pixels from the picture's top left corner.
  place({ clientX, clientY }) {
    const box = this.part("svg").getBoundingClientRect();
    const within = (share) => Math.min(Math.max(share, 0), 0.9999);
    return [within((clientX - box.left) / box.width) * this.columns, within((clientY - box.top) / box.height) * this.rows];
  }

  get flag() {
    const corners = this.corners.map((corner) => corner.map((value) => value.toFixed(1)).join(","));
    return corners.length === 4 ? `--corners ${this.number}=${corners.join(":")}` : "";
  }

  drawCorners() {
    const outline = this.corners.length === 4 ? [...this.corners, this.corners[0]] : this.corners;
    const radius = this.columns / 40;
    const marks = this.corners.flatMap(([x, y], index) => [
      shape("circle", { cx: x, cy: y, r: radius }),
      shape("text", { x, y, "font-size": 1.4 * radius }, index + 1),
    ]);
    this.part("svg").replaceChildren(shape("polyline", { points: outline.join(" ") }), ...marks);
  }

  point(pointer) {
    this.pointer = pointer;
    let text = "";
    if (this.image && this.showsDegrees) {
      const [column, row] = (pointer ?? []).map(Math.floor);
      const value = this.image[row * this.columns + column] ?? null;
      text = value === null ? extremes(this.image).map(degrees).join(" to ") : `${degrees(value)} at ${column}, ${row}`;
    }
    this.part(".reading").textContent = text;
  }

  show({ image, rate, faults }, range) {
    this.image = image;
    this.imagesASecond = rate / this.subpagesAnImage;
    if (image) paint(this.part("canvas"), image, range ?? extremes(image));
    const listed = listFaults(faults);
    this.part(".rate").textContent = `${this.imagesASecond.toFixed(1)} images/s`;
    Object.assign(this.part(".absent"), { hidden: !!image, textContent: `No image${this.problem ? `: ${this.problem}` : ""}` });
    Object.assign(this.part(".faults"), { textContent: listed || (image ? "no faults" : ""), className: `faults ${listed ? "caution" : "good"}` });
    this.card.className = `card ${!image ? "dark" : listed ? "faulty" : ""}`;
    this.point(this.pointer);
  }
}
