// Buttons, keys and the pointer. Text from the run enters the page by textContent alone.
const HELP = `Click a bar to see why its task went as it did.

← →  step by one event     C  go to its cause
+ −  zoom (or Ctrl+wheel)  0  show all
A D  pan (or drag)         M  next miss
F    follow the task: its lanes and events
Esc  clear the selection`;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const following = () => $("follow").checked && view.task !== null;
const isFollowed = (n) => !following() || events[n].task === view.task;
const steppable = () => [...events.keys()].filter(isFollowed);
const misses = Object.keys(data.tasks).map(Number).filter((task) => data.tasks[task].missed);
const places = new Map(events.map((event, n) => [event.number, n]));
const tell = (text) => ($("status").textContent = text);

// A task's time in the window.
function lifeOf(task) {
  const [arrival, end] = data.tasks[task].times;
  return [Math.max(arrival, data.start), Math.min(end ?? data.end, data.end)];
}

function passesFilter(lane) {
  return `${lane.node} ${lane.resource}`.toLowerCase().includes($("filter").value.trim().toLowerCase());
}

// The lanes of the task's nodes, of the stations that are down meanwhile, and of the cursor's node.
function followedLanes() {
  const own = [...barsOf(view.task).map((bar) => bar.lane), ...events.filter((event) => event.task === view.task)];
  const nodes = new Set([...own, events[view.event]].map((each) => each?.node)), [from, to] = lifeOf(view.task);
  return lanes.filter((lane) =>
    nodes.has(lane.node) || (lane.resource === "outage" && lane.off.some(([down, up]) => down <= to && up >= from)));
}

function show(from, span) {
  span = clamp(span, Math.min(1e-6, data.end - data.start), data.end - data.start);
  view.from = clamp(from, data.start, Math.max(data.end - span, data.start));
  view.to = view.from + span;
  draw();
}

function zoom(factor, centre) {
  const span = view.to - view.from, now = events[view.event]?.time;
  centre ??= now >= view.from && now <= view.to ? now : view.from + span / 2;
  factor = Math.max(factor, 1e-6 / span);
  show(centre - (centre - view.from) * factor, span * factor);
}

const pan = (share) => show(view.from + share * (view.to - view.from), view.to - view.from);

function layOut() {
  view.lanes = (following() ? followedLanes() : lanes).filter(passesFilter);
  let height = 0;
  view.lanes.forEach((lane, n) => {
    lane.isFirst = lane.node !== view.lanes[n - 1]?.node;
    lane.top = height + (lane.isFirst ? headingHeight() : 0);
    height = lane.top + lane.height;
  });
  $("spacer").style.height = `${Math.max(AXIS + height - $("scroller").clientHeight, 0)}px`;
  listEvents();
  draw();
}

// The cursor's event is always listed, though a cause may not be the followed task's.
function listEvents() {
  const all = [...events.keys()].filter((n) => n === view.event || isFollowed(n));
  const first = Math.max(all.indexOf(view.event) - 3, 0);
  $("events").replaceChildren(...all.slice(first, first + 8).map((n) =>
    Object.assign(document.createElement("div"), {
      textContent: events[n].text.replace(/ {2,}/g, "  "),
      className: n === view.event ? "current" : "",
      onclick: () => goTo(n),
    })));
  enable("back", all[0] < view.event);
  enable("next", all.at(-1) > view.event);
  enable("cause", (events[view.event]?.cause ?? null) !== null);
  enable("clear", view.task !== null);
}

function enable(id, isEnabled) {
  if (!isEnabled) $(id).blur(); // Firefox sends no keys from a disabled button that has the focus
  $(id).disabled = !isEnabled;
}

// Moves the cursor to an event, and brings its time and lane into sight.
function goTo(n) {
  if (!events[n]) return;
  view.event = n;
  tell("");
  layOut();
  const { time } = events[n], lane = laneOf(events[n]), span = view.to - view.from;
  if (lane && (yOf(lane) < AXIS || yOf(lane) + lane.height > $("scroller").clientHeight)) {
    $("scroller").scrollTop = lane.top - $("scroller").clientHeight / 3;
  }
  show(time < view.from || time > view.to ? time - span / 2 : view.from, span);
}

function goToCause() {
  const cause = events[view.event]?.cause ?? null;
  if (places.has(cause)) goTo(places.get(cause));
  else if (cause !== null) tell(`Its cause, #${cause}, is not on this page. Run: edgelark trace RUN -c "cause ${events[view.event].number}"`);
}

function select(task) {
  view.task = task;
  $("find").value = task ?? "";
  tell("");
  $("why").className = task === null ? "help" : "";
  $("why").textContent = task === null ? HELP : data.tasks[task].why
    || `Task ${task}: ${data.tasks[task].outcome}. This window has too many tasks to explain them all.`
    + ` Write one with --task ${task}, or run: edgelark trace RUN -c "why ${task}"`;
  layOut();
}

function visit(task) {
  $("follow").checked = true;
  select(task);
  view.event = steppable()[0] ?? view.event;
  const own = barsOf(task).map((bar) => bar.lane);
  if (!(own.length ? own : followedLanes()).every(passesFilter)) $("filter").value = "";
  const [from, to] = lifeOf(task), span = to - from || (data.end - data.start) / 20;
  $("scroller").scrollTop = 0;
  layOut();
  show((from + to) / 2 - 0.7 * span, 1.4 * span);
  goTo(steppable()[0]);
}

function find() {
  const typed = $("find").value.trim();
  if (!/^\d+$/.test(typed)) tell(typed && `"${typed}" is not a task's number.`);
  else if (Object.hasOwn(data.tasks, Number(typed))) visit(Number(typed));
  else tell(`There is no task ${typed} on this page. Write one for it with --task ${typed}.`);
}

function pointedAt({ offsetX: x, offsetY: y }) {
  const lane = y > AXIS && view.lanes.find((each) => y < yOf(each) + each.height);
  const near = (slack) => lane.bars.find((bar) => {
    const place = box(bar);
    return inView(bar) && x >= place.x - slack && x <= place.x + place.width + slack
      && y >= place.y && y <= place.y + bar.height;
  });
  return lane ? { lane, bar: x >= gutter() ? near(0) ?? near(3) : undefined } : {};
}

function hint(pointer) {
  const { lane, bar } = pointedAt(pointer), time = timeAt(pointer.offsetX);
  const after = lane?.curve?.findIndex(([at]) => at >= time);
  let text = lane ? `${lane.node} ${lane.resource}` : "";
  if (bar) {
    const length = `${bar.cutStart || bar.cutEnd ? "at least " : ""}${+((bar.to - bar.from) * 1e3).toPrecision(4)} ms`;
    text += `: task ${nameOf(bar)} (${data.tasks[bar.task].outcome}), ${bar.state} for ${length}`;
    if (bar.note) text += ` (${bar.note})`;
  } else if (lane?.off?.some(([from, to]) => from <= time && time <= to)) {
    text += lane.curve ? ": off" : ": down";
  } else if (after > 0 && time >= view.from) {
    const [[t0, level0], [t1, level1]] = lane.curve.slice(after - 1);
    text += `: ${+(level0 + ((level1 - level0) * (time - t0)) / (t1 - t0)).toPrecision(4)} J`;
  }
  $("chart").title = text;
  $("chart").style.cursor = bar ? "pointer" : "grab";
}

function click(pointer) {
  if (pointer.offsetX < gutter()) return;
  const { bar } = pointedAt(pointer), time = timeAt(pointer.offsetX);
  const n = events.findLastIndex((event) => event.time <= time && (!bar || event.task === bar.task));
  if (n >= 0) view.event = n;
  select(bar ? bar.task : view.task);
}

const actions = {
  back: () => goTo(steppable().findLast((n) => n < view.event)),
  next: () => goTo(steppable().find((n) => n > view.event)),
  cause: goToCause,
  clear: () => select(null),
  miss: () => misses.length && visit(misses.find((task) => task > (view.task ?? -1)) ?? misses[0]),
  in: () => zoom(0.5),
  out: () => zoom(2),
  fit: () => show(data.start, Infinity),
};
const keys = {
  arrowleft: actions.back, arrowright: actions.next, c: actions.cause, m: actions.miss,
  "+": actions.in, "=": actions.in, "-": actions.out, 0: actions.fit,
  a: () => pan(-0.2), d: () => pan(0.2), f: () => $("follow").click(), escape: actions.clear,
};
for (const [id, action] of Object.entries(actions)) $(id).onclick = action;
document.onkeydown = (press) => {
  const action = keys[press.key.toLowerCase()];
  if (!action || press.target.type === "search" || press.ctrlKey || press.metaKey || press.altKey) return;
  press.preventDefault();
  action();
};

let drag = null;
$("chart").onpointerdown = (pointer) => {
  if (pointer.button) return;
  $("chart").setPointerCapture(pointer.pointerId);
  drag = { x: pointer.clientX, y: pointer.clientY, from: view.from, top: $("scroller").scrollTop };
};
$("chart").onpointermove = (pointer) => {
  if (!drag) return hint(pointer);
  const right = pointer.clientX - drag.x, down = pointer.clientY - drag.y;
  drag.moved ||= Math.hypot(right, down) > 4;
  if (!drag.moved) return;
  $("scroller").scrollTop = drag.top - down;
  show(drag.from - right / pixelsPerSecond, view.to - view.from);
};
$("chart").onpointerup = (pointer) => {
  if (drag && !drag.moved) click(pointer);
  drag = null;
};
$("chart").onpointercancel = () => (drag = null);
$("chart").addEventListener("wheel", (wheel) => {
  if (wheel.ctrlKey || wheel.metaKey) zoom(Math.exp(clamp(wheel.deltaY, -50, 50) / 120), timeAt(wheel.offsetX));
  else if (Math.abs(wheel.deltaX) > Math.abs(wheel.deltaY)) pan(wheel.deltaX / plotWidth());
  else return;
  wheel.preventDefault();
}, { passive: false });

// Enter hands the keys back to the page. Leaving the box finds too, for a phone's "Done".
$("find").onkeydown = $("filter").onkeydown = (press) => {
  if (press.isComposing || !["Enter", "Escape"].includes(press.key)) return;
  if (press.target === $("find") && press.key === "Escape") $("find").value = view.task ?? "";
  else if (press.target === $("find")) find();
  press.target.blur();
};
$("find").onchange = () => $("find").value === `${view.task ?? ""}` || find();
$("find").onfocus = $("find").onclick = () => $("find").select();
$("filter").oninput = $("follow").onchange = window.onresize = layOut;
$("scroller").onscroll = draw;
$("miss").disabled = !misses.length;
drawLegend();
select(null);
if (data.task !== null) visit(data.task);
else {
  // Open after the warm-up, on a stretch short enough for single tasks to be told apart.
  const from = data.start === 0 && data.warmup < data.end ? data.warmup : data.start;
  const first = Math.max(events.findIndex((event) => event.time >= from), 0);
  show(from, (events[first + (narrow.matches ? 800 : 3000)]?.time ?? data.end) - from || Infinity);
  if (events[first]?.time >= from) goTo(first);
}
