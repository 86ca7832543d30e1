// A field's measured, fitted and residual pictures: unpacking, the slider and the read-out.

const PLAY_TIME = 8000; // ms for all pictures
const LONGEST_HOLD = 400; // ms on one picture

/** The inverse of `_packed` in pictures.py. */
async function unpackCodes({ text, differences }) {
  const stream = new Blob([unpack(text, Uint8Array)]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer()), count = planes.length / 4;
  const codes = new Int32Array(count);
  for (let i = 0; i < count; i++) {
    const zigzag = planes[i] | (planes[count + i] << 8) | (planes[2 * count + i] << 16) | (planes[3 * count + i] << 24);
    codes[i] = (zigzag >>> 1) ^ -(zigzag & 1);
  }
  for (let pass = 0; pass < differences; pass++) {
    for (let i = 1; i < count; i++) codes[i] += codes[i - 1];
  }
  return codes;
}

const stated = ({ name, unit }, value, step) => `${name} = ${written(value, step)} ${unit}`.trim();

class Pictures {
  constructor(figure, stack) {
    this.stack = stack;
    this.canvases = [...figure.querySelectorAll("canvas")];
    this.readout = figure.querySelector(".readout");
    this.slider = figure.querySelector("input");
    this.button = figure.querySelector("button");
    this.position = figure.querySelector("output");
    this.cell = null;
    this.timer = null;
    this.show(stack.first);
    this.listen(figure);
    figure.dataset.ready = "";
  }

  valuesOf(codes, index) {
    const { shape: [, rows, columns], least, step } = this.stack, size = rows * columns;
    const own = codes.subarray(index * size, (index + 1) * size);
    return Float64Array.from(own, (code) => (code ? least + (code - 1) * step : NaN));
  }

  show(index) {
    const { stack } = this, { range, reach } = stack;
    this.panels = { fitted: { values: this.valuesOf(stack.fitted, index), range, colours: RISING } };
    if (stack.measured) {
      const values = this.valuesOf(stack.measured, index);
      const residuals = values.map((value, i) => value - this.panels.fitted.values[i]);
      this.panels.measured = { values, range, colours: RISING };
      this.panels.residual = { values: residuals, range: [-reach, reach], colours: SIGNED };
    }
    if (this.position) {
      this.position.textContent = stated(stack.slider, stack.positions[index], spanOf(stack.slider) / 1000 || 1e-6);
    }
    if (this.slider) {
      this.slider.value = index;
      this.slider.setAttribute("aria-valuetext", this.position.textContent);
    }
    this.draw();
  }

  draw() {
    if (!this.canvases[0].clientWidth) return;
    for (const canvas of this.canvases) {
      this.box = paintPicture(canvas, this.stack, this.panels[canvas.dataset.panel], this.cell);
    }
    this.readout.textContent = this.cell ? this.reading(this.cell) : "";
  }

  reading({ row, column }) {
    const { across, down, shape: [, rows, columns], step, unit } = this.stack;
    const middle = (axis, index, count) => {
      const pitch = spanOf(axis) / count;
      return stated(axis, axis.extent[0] + (index + 0.5) * pitch, pitch / 10);
    };
    // The last digit shown is one that the packing kept.
    const digit = 10 ** Math.ceil(Math.log10(step));
    const values = this.canvases.map(({ dataset: { panel, title = panel } }) => {
      const value = this.panels[panel].values[row * columns + column];
      return `${title} ${Number.isNaN(value) ? "none" : `${written(value, digit)} ${unit}`.trim()}`;
    });
    return [middle(across, column, columns), middle(down, row, rows), ...values].join("\u2003");
  }

  point(event) {
    const { left, top, wide, high } = this.box, [, rows, columns] = this.stack.shape;
    const across = (event.offsetX - left) / wide, down = (event.offsetY - top) / high;
    const row = Math.floor(down * rows), inside = across >= 0 && across < 1 && down >= 0 && down < 1;
    this.cell = inside ? { row: this.stack.measured ? row : rows - 1 - row, column: Math.floor(across * columns) } : null;
    this.draw();
  }

  play() {
    const count = this.stack.shape[0];
    if (this.slider.valueAsNumber === count - 1) this.show(0);
    this.button.textContent = "Pause";
    this.timer = setInterval(() => {
      this.show(this.slider.valueAsNumber + 1);
      if (this.slider.valueAsNumber === count - 1) this.pause();
    }, Math.min(PLAY_TIME / count, LONGEST_HOLD));
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    this.button.textContent = "Play";
  }

  listen(figure) {
    for (const canvas of this.canvases) {
      for (const name of ["pointerdown", "pointermove"]) canvas.addEventListener(name, (event) => this.point(event));
      canvas.addEventListener("pointerleave", (event) => {
        if (event.pointerType === "touch") return;
        this.cell = null;
        this.draw();
      });
    }
    this.slider?.addEventListener("input", () => {
      this.pause();
      this.show(this.slider.valueAsNumber);
    });
    this.button?.addEventListener("click", () => (this.timer === null ? this.play() : this.pause()));
    let width = figure.clientWidth;
    // Drawing sets the height, which an observer must leave alone until the next frame.
    new ResizeObserver(() => {
      if (width !== figure.clientWidth) requestAnimationFrame(() => this.draw());
      width = figure.clientWidth;
    }).observe(figure);
    for (const query of ["(prefers-color-scheme: dark)", "print"]) {
      matchMedia(query).addEventListener("change", () => this.draw());
    }
  }
}

document.querySelectorAll("figure.pictures").forEach(async (figure) => {
  const stack = JSON.parse(figure.querySelector("script").textContent);
  stack.fitted = await unpackCodes(stack.fitted);
  stack.measured &&= await unpackCodes(stack.measured);
  new Pictures(figure, stack);
});
