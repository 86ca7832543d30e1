// Asks for one frame at a time: the latest of a board, or that at the slider of a recording.

import { Camera, degrees, extremes, listFaults, paint } from "./camera.js";
import { drawTimeline } from "./timeline.js";

const PAUSE = 60; // ms between frames
const HISTORY = 60; // s of a live board on the timeline

const part = (id) => document.getElementById(id);
const say = (id, text) => (part(id).textContent = text);
const ask = async (path) => (await fetch(path)).json();

const source = await ask("description");
const live = !source.span;
const cameras = source.cameras.map(
  (camera, number) =>
    new Camera(number, camera, source.emissivity !== null, () => say("corners", cameras.map((each) => each.flag).filter(Boolean).join(" "))),
);
let marks = source.timeline ?? [];
let shown = null; // the frame on the page
let played = null; // when the slider last moved by itself

function describe() {
  document.title = `${source.name} · edgepinn view`;
  say("name", source.name);
  const emissivity = source.emissivity && `emissivity ${source.emissivity}`;
  say("about", [source.started.slice(0, 19).replace("T", " "), emissivity, "rates, skew and faults cover the last few seconds"].filter(Boolean).join(" · "));
  part("live").hidden = !live;
  part("simulated").hidden = !source.simulated;
  part("play").hidden = part("scrub").hidden = live;
  part("tools").hidden = !cameras.length;
  for (const textContent of source.warnings) {
    part("warnings").append(Object.assign(document.createElement("p"), { className: "alert caution", textContent }));
  }
  part("tools").before(...cameras.map((camera) => camera.card));
  paint(part("colours"), [...Array(256).keys()], [0, 255]);
  if (!live) Object.assign(part("scrub"), { min: source.span[0], max: source.span[1], value: source.span[0] });
}

function showImu({ rate, faults, rejected, calibration }) {
  const [value, detail] = part("imu").querySelectorAll("dd");
  const levels = calibration.map((level, index) => `${["system", "gyro", "accel.", "magnet."][index]} ${level}`);
  part("imu").hidden = false;
  value.textContent = `${rate.toFixed(1)} Hz`;
  value.className = !rate ? "bad" : rejected || listFaults(faults) ? "caution" : "";
  const calibrated = levels.length && `calibration of 3: ${levels.join(", ")}`;
  detail.textContent = [calibrated, rejected && `${rejected} rejected`, listFaults(faults)].filter(Boolean).join("; ");
}

function show(frame) {
  shown = frame;
  const values = frame.cameras.flatMap((camera) => camera.image ?? []);
  const range = part("shared").checked && values.length ? extremes(values) : null;
  cameras.forEach((camera, number) => camera.show(frame.cameras[number], range));
  const ends = range && source.emissivity ? range.map(degrees) : ["cold", "hot"];
  ["coldest", "hottest"].forEach((id, end) => say(id, ends[end]));
  say("time", `${frame.time.toFixed(2)} s`);
  say("total", cameras.reduce((sum, camera) => sum + camera.imagesASecond, 0).toFixed(1));
  say("skew", frame.skew === null ? "none" : `${(frame.skew * 1e3).toFixed(2)} ms`);
  const lost = frame.lost ?? marks.reduce((sum, mark) => sum + (mark.time <= frame.time) * mark.lost, 0);
  Object.assign(part("lost"), { textContent: lost, className: lost ? "bad" : "" });
  if (frame.imu) showImu(frame.imu);
  drawTimeline(part("timeline"), marks, source.span ?? [frame.time - HISTORY, frame.time]);
}

function remember({ time, skew, lost, cameras, imu }) {
  const faulty = [...cameras, imu].some((sensor) => sensor && listFaults(sensor.faults));
  const mark = { time, skew, faulty, lost: lost - (shown?.lost ?? lost) };
  marks = [...marks.filter((earlier) => earlier.time > time - HISTORY), mark];
}

function play(playing) {
  if (playing && part("scrub").valueAsNumber >= source.span[1] - 1e-6) part("scrub").value = source.span[0];
  played = playing ? performance.now() : null;
  say("play", playing ? "Pause" : "Play");
}

function advance() {
  const now = performance.now();
  const time = part("scrub").valueAsNumber + (now - played) / 1000;
  part("scrub").value = time;
  played = now;
  if (time >= source.span[1]) play(false);
}

describe();
part("play").onclick = () => play(played === null);
part("shared").onchange = onresize = () => shown && show(shown);

for (let asked = null; ; await new Promise((resume) => setTimeout(resume, PAUSE))) {
  if (played !== null) advance();
  if (!live && asked === part("scrub").value) continue;
  asked = part("scrub").value;
  const frame = await ask(`frame?t=${encodeURIComponent(asked)}`).catch(() => ({ failure: "edgepinn view has stopped." }));
  if (frame.failure) {
    Object.assign(part("failure"), { hidden: false, textContent: frame.failure });
    part("live").hidden = true;
    break;
  }
  if (live) remember(frame);
  show(frame);
}
