// The data, the view of it, and its drawing. Times are in seconds and lengths in CSS pixels.
const $ = (id) => document.getElementById(id);
const run = JSON.parse($("run").textContent);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const COLOURS = { "on time": "#0072b2", late: "#d98a00", dropped: "#c8321e", unfinished: "#77828e" };
const INK = "#1c2530", MUTED = "#5b6673", GREEN = "#009e73", CHOSEN = "#b0399a";
const AXIS = 24, MARGIN = 9, PAD = 3, TALLEST_BAND = 128, MOST_FAINT_EDGES = 300;
const ROW_HEIGHTS = { served: 15, waiting: 9, travelling: 9 };

const FONT = "11.5px system-ui, 'Liberation Sans', sans-serif", WIDE_GUTTER = 190;
const pen = $("chart").getContext("2d");
// On a narrow screen, or if names are long, a node's name has a row of its own above its lanes.
const narrow = matchMedia("(max-width: 900px)");
let hasLongNames = false;
const hasHeadings = () => narrow.matches || hasLongNames;
const gutter = () => (hasHeadings() ? 66 : WIDE_GUTTER);
const headingHeight = () => (hasHeadings() ? 18 : 0);
const kindOf = (lane) => (lane.note ? `${lane.resource} ${lane.note}` : lane.resource);

let data, events, places, lanes, downtimes, edges;
hold(JSON.parse($("data").textContent));
// The moment is `time`, just after the event `number`. `event` is the cursor's place in `events`.
const view = { from: data.start, to: data.end, time: data.start, number: data.first - 1, event: 0, task: null, node: null, lanes };

// Makes a window of the run the one that the page shows.
function hold(next) {
  data = next;
  events = data.events.map(([number, time, node, resource, task, cause, text]) =>
    ({ number, time, node, resource, task, cause, text }));
  places = new Map(events.map((event, n) => [event.number, n]));
  lanes = data.lanes.map(arrange);
  downtimes = new Map(lanes.filter((lane) => lane.resource === "outage").map((lane) => [lane.node, lane.off]));
  edges = joinParts();
  pen.font = FONT;
  hasLongNames ||= lanes.some((lane) => pen.measureText(lane.node + lane.resource).width > WIDE_GUTTER - 28);
}

// The place of the last of some rows, given in order, whose time is not after `time`; or -1.
function lastUpTo(rows, time, timeOf) {
  let low = -1, high = rows.length - 1;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (timeOf(rows[middle]) <= time) low = middle;
    else high = middle - 1;
  }
  return low;
}

// A name that is too wide loses its middle, since its end tells the members of a group apart.
function shortened(pen, text, widest) {
  const letters = [...text];
  for (let kept = Math.min(letters.length >> 1, 120); pen.measureText(text).width > widest && kept > 1; kept--) {
    text = `${letters.slice(0, kept - 1).join("")}…${letters.slice(1 - kept).join("")}`;
  }
  return text;
}

// Makes a canvas blank and as sharp as the screen, and returns its width and height.
function cleared(pen) {
  const { canvas } = pen, { clientWidth: width, clientHeight: height } = canvas;
  const size = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
  if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  Object.assign(pen, { font: FONT, textBaseline: "middle" });
  return [width, height];
}

// Gives each bar its place in the lane: those in service on top, the line below them.
function arrange(lane) {
  const bars = lane.bars.map(([from, to, task, part, state, row, name, cutStart, cutEnd, note]) =>
    ({ from, to, task, part, state, row, name, cutStart, cutEnd, note, lane }));
  let top = PAD;
  for (const [band, fullHeight] of Object.entries(ROW_HEIGHTS)) {
    const own = bars.filter((bar) => (["paused", "failed"].includes(bar.state) ? "served" : bar.state) === band);
    const rows = own.reduce((most, bar) => Math.max(most, bar.row + 1), 0);
    const hasNotes = own.some((bar) => bar.note);  // which need the room for a label
    const height = Math.min(hasNotes ? ROW_HEIGHTS.served : fullHeight, TALLEST_BAND / rows);
    for (const bar of own) Object.assign(bar, { top: top + bar.row * height, height });
    top += rows * height;
  }
  return Object.assign(lane, { bars, height: lane.curve ? 28 : Math.max(Math.ceil(top) + PAD, 21) });
}

// Each edge of a graph runs from the last bar of one part to the first bar of another.
function joinParts() {
  const first = new Map(), last = new Map();
  for (const bar of lanes.flatMap((lane) => lane.bars).filter((bar) => bar.name).sort((a, b) => a.from - b.from)) {
    const key = `${bar.task}.${bar.part}`;
    if (!first.has(key)) first.set(key, bar);
    last.set(key, bar);
  }
  return Object.entries(data.arrows).flatMap(([task, pairs]) =>
    pairs.map(([source, target]) => [last.get(`${task}.${source}`), first.get(`${task}.${target}`)]));
}

const plotWidth = () => Math.max($("chart").clientWidth - gutter() - 2 * MARGIN, 1);
let pixelsPerSecond = 1;
const xOf = (time) => gutter() + MARGIN + (time - view.from) * pixelsPerSecond;
const xInView = (time) => xOf(Math.min(Math.max(time, view.from), view.to));
const timeAt = (x) => view.from + (x - gutter() - MARGIN) / pixelsPerSecond;
const inView = (bar) => bar.to > view.from && bar.from < view.to;
const yOf = (lane) => AXIS + lane.top - $("scroller").scrollTop;
const barsOf = (task) => task === null ? [] : lanes.flatMap((lane) => lane.bars.filter((bar) => bar.task === task));
const nameOf = (bar) => (bar.name ? `${bar.task} ${bar.name}` : bar.part ? `${bar.task}.${bar.part}` : `${bar.task}`);

function box(bar) {
  const x = xInView(bar.from), right = xInView(bar.to);
  return { x, y: yOf(bar.lane) + bar.top, width: Math.max(right - x - 0.5, 1), height: bar.height * 0.92 };
}

function fill(colour, x, y, width, height) {
  pen.fillStyle = colour;
  pen.fillRect(x, y, width, height);
}

function label(text, x, y, colour, align = "left", widest = 1000) {
  Object.assign(pen, { fillStyle: colour, textAlign: align });
  pen.fillText(text, x, y, widest);
}

// A slot whose block was not decoded is crossed out.
function paintFailed(pen, { x, y, width, height }) {
  Object.assign(pen, { fillStyle: COLOURS.dropped + "50", strokeStyle: COLOURS.dropped, lineWidth: 1.2 });
  pen.fillRect(x, y, width, height);
  pen.beginPath();
  for (const [from, to] of [[y, y + height], [y + height, y]]) {
    pen.moveTo(x, from);
    pen.lineTo(x + width, to);
  }
  pen.stroke();
}

function paint(pen, state, colour, { x, y, width, height }) {
  if (state === "failed") return paintFailed(pen, { x, y, width, height });
  pen.fillStyle = state === "waiting" || state === "paused" ? colour + "50" : colour;
  if (state === "travelling") pen.fillRect(x, y + height / 3, width, height / 3);
  else pen.fillRect(x, y, width, height);
  pen.fillStyle = colour;
  if (state === "paused") for (let at = 0; at < width; at += 5) pen.fillRect(x + at, y, 1.5, height);
}

// An arrowhead beside a bar, which says that it goes on to the left (-1) or right (1).
function markCut(pen, x, y, height, side) {
  pen.fillStyle = INK;
  pen.beginPath();
  for (const corner of [[x + side, y], [x + side * 7, y + height / 2], [x + side, y + height]]) pen.lineTo(...corner);
  pen.fill();
}

function drawBars(lane) {
  for (const bar of lane.bars) {
    if (!inView(bar)) continue;
    const place = box(bar), name = nameOf(bar);
    pen.globalAlpha = view.task === null || bar.task === view.task ? 1 : 0.4;
    paint(pen, bar.state, COLOURS[data.tasks[bar.task].outcome], place);
    if (bar.cutStart || bar.from < view.from) markCut(pen, place.x, place.y, place.height, -1);
    if (bar.cutEnd || bar.to > view.to) markCut(pen, xOf(view.to), place.y, place.height, 1);
    if (bar.state === "served" && bar.height > 11 && place.width > 7 * name.length + 8) {
      label(name, place.x + 5, place.y + place.height / 2 + 1, pen.globalAlpha < 1 ? "#000" : "#fff");
    } else if (bar.note && ["paused", "waiting"].includes(bar.state) && bar.height > 11 && place.width > 6 * bar.note.length + 8) {
      fill("#fff", place.x + 3, place.y + 1, pen.measureText(bar.note).width + 4, place.height - 2);
      label(bar.note, place.x + 5, place.y + place.height / 2 + 1, INK);
    }
  }
  pen.globalAlpha = 1;
}

function drawBattery(lane) {
  const floor = yOf(lane) + lane.height - PAD, height = lane.height - 2 * PAD;
  pen.save();
  pen.beginPath();
  pen.rect(xOf(view.from), yOf(lane), plotWidth(), lane.height);
  pen.clip();
  pen.beginPath();
  for (const [time, level] of lane.curve) pen.lineTo(xOf(time), floor - (height * level) / lane.capacity);
  Object.assign(pen, { strokeStyle: GREEN, fillStyle: GREEN + "22", lineWidth: 1.2 });
  pen.stroke();
  pen.lineTo(xOf(data.end), floor);
  pen.lineTo(xOf(data.start), floor);
  pen.fill();
  pen.restore();
}

// Shades the times at which a device is off, or a station down. The latter covers all its lanes.
function drawOutages(lane) {
  const spans = lane.off ?? downtimes.get(lane.node) ?? [], y = yOf(lane);
  for (const [from, to] of spans.filter(([from, to]) => inView({ from, to }))) {
    const x = xInView(from), width = Math.max(xInView(to) - x, 1);
    fill(COLOURS.dropped + "30", x, y, width, lane.height);
    if (lane.off && width > 40) label(lane.curve ? "off" : "down", x + 5, y + lane.height / 2 + 1, COLOURS.dropped);
  }
}

function drawDeadline(height) {
  const due = data.tasks[view.task]?.times[2] ?? NaN, x = xOf(due);
  if (!(due >= view.from && due <= view.to)) return;
  for (let y = AXIS; y < height; y += 8) fill(COLOURS.dropped, x, y, 1.5, 4);
}

// Outlines the selected task, and joins each of its parts' bars.
function drawRoute() {
  const shown = new Set(view.lanes), last = new Map();
  Object.assign(pen, { strokeStyle: INK, lineWidth: 1 });
  for (const bar of barsOf(view.task).sort((a, b) => a.from - b.from)) {
    if (!shown.has(bar.lane) || !inView(bar)) continue;
    const { x, y, width, height } = box(bar);
    pen.strokeRect(x, y, width, height);
    pen.beginPath();
    if (last.has(bar.part)) pen.moveTo(...last.get(bar.part));
    pen.lineTo(x, y + height / 2);
    pen.stroke();
    last.set(bar.part, [x + width, y + height / 2]);
  }
}

// Draws the selected graph's edges. With none selected, it draws all faintly if they are few.
function drawEdges() {
  const shown = new Set(view.lanes), all = view.task === null;
  const visible = edges.filter(([source, target]) => (all || source.task === view.task)
    && shown.has(source.lane) && shown.has(target.lane) && target.from >= view.from && source.to <= view.to);
  if (all && visible.length > MOST_FAINT_EDGES) return;
  Object.assign(pen, { strokeStyle: INK, fillStyle: INK, lineWidth: 1, globalAlpha: all ? 0.45 : 0.9 });
  for (const [source, target] of visible) {
    const [y0, y1] = [source, target].map((bar) => box(bar).y + box(bar).height / 2);
    const x0 = xOf(source.to) - 2, x1 = xOf(target.from) + 3;
    pen.beginPath();
    pen.moveTo(x0, y0);
    pen.bezierCurveTo(x0 + 12, y0, x1 - 16, y1, x1 - 4, y1);
    pen.stroke();
    pen.beginPath();
    for (const corner of [[x1, y1], [x1 - 6, y1 - 3], [x1 - 6, y1 + 3]]) pen.lineTo(...corner);
    pen.fill();
  }
  pen.globalAlpha = 1;
}

function ticks() {
  const least = (narrow.matches ? 62 : 90) / pixelsPerSecond, power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= least);
  const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9)), found = [];
  for (let n = Math.ceil(view.from / step); n * step <= view.to; n++) {
    found.push([xOf(n * step), `${(n * step).toFixed(digits)} s`]);
  }
  return found;
}

const groundOf = (node) => (node === view.node ? "#f3d9ee" : "#f5f7f9");

// It has a ground of its own, as it stays in sight over lanes that scroll beneath it.
function drawHeading(node, y) {
  const name = shortened(pen, node, $("chart").clientWidth - 12);
  fill(groundOf(node), 0, y + 1, Math.max(pen.measureText(name).width + 12, gutter()), headingHeight() - 1);
  label(name, 6, y + 10, INK);
}

function drawName(lane, isFirstShown, isCurrent) {
  const y = yOf(lane), width = $("chart").clientWidth, heading = lane.isFirst ? headingHeight() : 0;
  fill(isCurrent && lane.node !== view.node ? "#dcebf5" : groundOf(lane.node), 0, y, gutter(), lane.height);
  fill(lane.isFirst ? "#c3cad2" : "#edf0f3", 0, y - heading, width, 1);
  if (hasHeadings()) {
    const line = Math.max(y + (lane.note ? 8 : 11), AXIS + headingHeight() + 8);
    if (line < y + lane.height - 4) label(lane.resource, gutter() - 4, line, MUTED, "right");
    if (lane.note && line === y + 8) label(lane.note, gutter() - 4, y + 21, MUTED, "right", gutter() - 8);
    if (heading || isFirstShown) drawHeading(lane.node, Math.max(y - heading, AXIS));
    return;
  }
  const kind = kindOf(lane), line = Math.max(y, AXIS) + 12;
  if (line > y + lane.height - 4) return;
  label(kind, gutter() - 8, line, MUTED, "right");
  const room = gutter() - 28 - pen.measureText(kind).width;
  if (lane.isFirst || isFirstShown) label(shortened(pen, lane.node, room), 14, line, INK);
}

function laneOf(event) {
  const own = view.lanes.filter((lane) => lane.node === event?.node);
  if (own[0]?.resource === "outage" && event.task !== null && !event.resource) return own[1] ?? own[0];
  return own.find((lane) => lane.resource === (event.resource ?? "battery") && (event.resource || event.task === null)) ?? own[0];
}

function draw() {
  const [width, height] = cleared(pen);
  pixelsPerSecond = plotWidth() / (view.to - view.from);
  const above = $("scroller").scrollTop, below = above + height - AXIS + headingHeight();
  const shown = view.lanes.filter((lane) => lane.top < below && lane.top + lane.height > above);
  for (const [x] of ticks()) fill("#edf0f3", x, 0, 1, height);
  shown.forEach(drawOutages);
  for (const lane of shown) (lane.curve ? drawBattery : drawBars)(lane);
  drawRoute();
  drawEdges();
  drawDeadline(height);
  if (view.time >= view.from && view.time <= view.to) fill(CHOSEN, xOf(view.time), 0, 1.5, height);
  fill("#f5f7f9", 0, 0, gutter(), height);
  const current = laneOf(events[view.event]), top = shown.find((lane) => yOf(lane) + lane.height - 16 >= AXIS);
  for (const lane of shown) drawName(lane, lane === top, lane === current);
  if (!shown.length) label("No lanes to show.", gutter() + 14, AXIS + 20, MUTED);
  fill("#fff", 0, 0, width, AXIS);
  for (const [x, text] of ticks()) label(text, x, AXIS / 2 + 1, MUTED, x > width - 30 ? "right" : "center");
  drawMap(); // before the page's text changes, after which each measure lays the page out anew
  $("range").value = `${+view.from.toFixed(6)} s to ${+view.to.toFixed(6)} s`;
  showClock();
}

function drawLegend() {
  const states = ["served", "waiting", "paused", "travelling"].map((state) => [state, state, INK]);
  if (lanes.some((lane) => lane.bars.some((bar) => bar.state === "failed"))) states.push(["not decoded", "failed", INK]);
  const outcomes = Object.entries(COLOURS).map(([name, colour]) => [name, "served", colour]);
  const whole = { x: 0, y: 0, width: 18, height: 10 };
  const entries = [...outcomes, ...states].map(([name, ...look]) => [name, (pen) => paint(pen, ...look, whole)]);
  entries.push(["continues", (pen) => markCut(pen, 8, 0, 10, 1)]);
  entries.push(["deadline", (pen) => [0, 6].forEach((y) => paint(pen, "served", COLOURS.dropped, { x: 12, y, width: 2, height: 4 }))]);
  fillLegend($("legend"), entries);
}

function fillLegend(list, entries) {
  list.replaceChildren();
  for (const [name, drawSwatch] of entries) {
    const swatch = Object.assign(document.createElement("canvas"), { width: 18, height: 10 });
    drawSwatch(swatch.getContext("2d"));
    list.appendChild(document.createElement("li")).append(swatch, name);
  }
}
