// Buttons, keys and the pointer. Text from the run enters the page by textContent alone.
const HELP = `Click a bar to see why its task went as it did.

← →  step by one event     C  go to its cause
P R  play, reverse, pause  [ ]  slower, faster
+ −  zoom (or Ctrl+wheel)  0  show all
A D  pan (or drag)         M  next miss
F    follow the task or node: its lanes and events
Esc  clear the selection`;
const following = () => $("follow").checked && (view.task !== null || view.node !== null);
const isOfNode = ({ node, task }) => node === view.node || data.tasks[task]?.owner === view.node;
const isChosen = (event) => (view.node === null ? event.task === view.task : isOfNode(event));
const steppable = () => (following() ? [...events.keys()].filter((n) => isChosen(events[n])) : [...events.keys()]);
const misses = Object.keys(data.tasks).map(Number).filter((task) => data.tasks[task].missed);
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
  if (view.node !== null) return lanes.filter((lane) => lane.node === view.node || lane.bars.some(isOfNode));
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
  const span = view.to - view.from, now = view.time;
  centre ??= now >= view.from && now <= view.to ? now : view.from + span / 2;
  factor = Math.max(factor, 1e-6 / span);
  show(centre - (centre - view.from) * factor, span * factor);
}

// Past the edge of a served page's window, it fetches the next.
function panTo(from) {
  const span = view.to - view.from;
  show(from, span);
  if (from < data.start && hasEarlier()) load({ event: data.first }, () => show(from, span));
  else if (from + span > data.end && hasLater()) load({ event: data.stop }, () => show(from, span));
}

const pan = (share) => panTo(view.from + share * (view.to - view.from));

function layOut() {
  view.lanes = (following() ? followedLanes() : lanes).filter(passesFilter);
  let height = 0;
  view.lanes.forEach((lane, n) => {
    lane.isFirst = lane.node !== view.lanes[n - 1]?.node;
    lane.top = height + (lane.isFirst ? headingHeight() : 0);
    height = lane.top + lane.height;
  });
  // The map gets the room that the lanes do not need. During play it keeps its size.
  if (!player.direction) $("scroller").style.setProperty("--needed", `${AXIS + height + 1}px`);
  $("spacer").style.height = `${Math.max(AXIS + height - $("scroller").clientHeight, 0)}px`;
  listEvents();
  draw();
}

// The cursor's event is always listed, though a cause may not be the followed task's.
function listEvents() {
  const isAll = !following(), all = [...events.keys()].filter((n) => isAll || n === view.event || isChosen(events[n]));
  const first = Math.max(all.indexOf(view.event) - 2, 0);
  $("events").replaceChildren(...all.slice(first, first + 8).map((n) =>
    Object.assign(document.createElement("div"), {
      textContent: events[n].text.replace(/ {2,}/g, "  "),
      className: n === view.event ? "current" : "",
      onclick: () => goTo(n),
    })));
  const panel = $("events").parentElement, row = $("events").querySelector(".current");
  panel.scrollTop = row ? row.offsetTop + row.offsetHeight + 4 - panel.clientHeight : 0;
  enable("back", all[0] < view.event || goesOn(-1));
  enable("next", all.at(-1) > view.event || goesOn(1));
  enable("cause", (events[view.event]?.cause ?? null) !== null);
  enable("clear", view.task !== null || view.node !== null);
}

const followsTask = () => following() && view.node === null;

// Whether there are events to step to beyond the window, earlier (-1) or later (1).
function goesOn(side) {
  if (skipsEvents()) return side < 0 ? view.number > 0 : view.number < run.events - 1;
  const [arrival, end] = followsTask() ? data.tasks[view.task].times : [-Infinity, Infinity];
  return side < 0 ? hasEarlier() && arrival <= data.start : hasLater() && (end ?? Infinity) >= data.end;
}

function step(side) {
  const number = events[view.event]?.number ?? view.number + 0.5, edge = skipsEvents() ? view.number + side : side < 0 ? data.first - 1 : data.stop;
  const beside = () => steppable()[side < 0 ? "findLast" : "find"]((n) => side * (events[n].number - number) > 0);
  if ((beside() !== undefined && !skipsEvents()) || !goesOn(side)) return goTo(beside());
  pause();
  if (followsTask()) load({ task: view.task }, () => goTo(beside()));
  else load({ event: edge }, () => goTo(beside() ?? places.get(edge)));
}

function enable(id, isEnabled) {
  if (!isEnabled) $(id).blur(); // Firefox sends no keys from a disabled button that has the focus
  $(id).disabled = !isEnabled;
}

function bringIntoSight(lane) {
  if (lane && (yOf(lane) < AXIS || yOf(lane) + lane.height > $("scroller").clientHeight)) {
    $("scroller").scrollTop = lane.top - $("scroller").clientHeight / 3;
  }
}

// Moves the cursor to an event, and brings its time and lane into sight.
function goTo(n) {
  if (!events[n]) return;
  const { time, number } = events[n], span = view.to - view.from;
  setDirection(0);
  Object.assign(view, { event: n, time, number });
  tell("");
  layOut();
  bringIntoSight(laneOf(events[n]));
  show(time < view.from || time > view.to ? time - span / 2 : view.from, span);
}

function goToCause() {
  const cause = events[view.event]?.cause ?? null;
  if (places.has(cause)) goTo(places.get(cause));
  else if (cause !== null && run.isServed) load({ event: cause }, () => goTo(places.get(cause)));
  else if (cause !== null) tell(`Its cause, #${cause}, is not on this page. Run: edgelark trace RUN -c "cause ${events[view.event].number}"`);
}

async function explain(task) {
  $("why").className = task === null ? "help" : "";
  $("why").parentElement.scrollTop = 0;
  if (task === null) $("why").textContent = HELP;
  else if (run.isServed) {
    $("why").textContent = `Task ${task}: ${data.tasks[task].outcome}.`;
    const { why, error } = await ask("why", { task });
    if (view.task !== task) return;
    $("why").textContent = why ?? error;
  } else {
    $("why").textContent = data.tasks[task].why
      || `Task ${task}: ${data.tasks[task].outcome}. This window has too many tasks to explain them all.`
      + ` Write one with --task ${task}, or run: edgelark trace RUN -c "why ${task}"`;
  }
  // A long explanation widens its column, which stays so for the next until the selection is cleared.
  const { scrollHeight, clientHeight } = $("why").parentElement;
  if (task === null || scrollHeight > clientHeight) document.body.classList.toggle("wide-why", task !== null);
  listEvents();
}

function select(task) {
  Object.assign(view, { task, node: null });
  $("find").value = task ?? "";
  tell("");
  explain(task);
  layOut();
}

function selectInSight(task) {
  select(task);
  bringIntoSight(barsOf(task).find((bar) => bar.from <= view.time && view.time <= bar.to && view.lanes.includes(bar.lane))?.lane);
  draw();
}

// The selected task stays, so that its nodes can be looked at beside its explanation.
function selectNode(name) {
  const own = lanes.filter((lane) => lane.node === name);
  view.node = name;
  if (!own.every(passesFilter)) $("filter").value = "";
  tell(own.length ? "" : `${name} has no lane in this window.`);
  layOut();
  bringIntoSight(own[0]);
  const place = scene.places[nodeNumbers.get(name)];
  if (place && !inSight(onMap(place))) camera.centre = place;
  draw();
}

function nextMiss() {
  pause();
  if (run.isServed) {
    const since = Object.keys(data.tasks).find((task) => data.tasks[task].times[0] >= view.time);
    load({ miss_from: view.task === null ? since ?? 0 : view.task + 1 }, () => visit(data.task));
  } else visit(misses.find((task) => task > (view.task ?? -1)) ?? misses[0]);
}

function visit(task) {
  $("follow").checked = true;
  setDirection(0);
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
  if (nodeNumbers.has(typed)) selectNode(typed);
  else if (!/^\d+$/.test(typed)) tell(typed && `"${typed}" is neither a task's number nor a node's name.`);
  else if (run.isServed) load({ task: typed }, () => visit(data.task));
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
  const { lane, bar } = pointedAt(pointer);
  if (pointer.offsetX < gutter()) return lane && selectNode(lane.node);
  setDirection(0);
  setMoment(timeAt(pointer.offsetX));
  if (!bar) return layOut();
  const n = events.findLastIndex((event) => event.time <= view.time && event.task === bar.task);
  if (n >= 0) view.event = n;
  select(bar.task);
}

const actions = {
  back: () => step(-1),
  next: () => step(1),
  play: () => play(1),
  reverse: () => play(-1),
  cause: goToCause,
  clear: () => select(null),
  miss: () => $("miss").disabled || nextMiss(),
  in: () => zoom(0.5),
  out: () => zoom(2),
  fit: () => show(data.start, Infinity),
};
const keys = {
  arrowleft: actions.back, arrowright: actions.next, c: actions.cause, m: actions.miss,
  "+": actions.in, "=": actions.in, "-": actions.out, 0: actions.fit,
  p: actions.play, r: actions.reverse, "[": () => changeSpeed(-1), "]": () => changeSpeed(1),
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
  panTo(drag.from - right / pixelsPerSecond);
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
$("find").onchange = () => [`${view.task ?? ""}`, view.node].includes($("find").value) || find();
$("find").onfocus = $("find").onclick = () => $("find").select();
$("filter").oninput = $("follow").onchange = window.onresize = layOut;
$("scroller").onscroll = draw;
$("miss").disabled = !misses.length && !run.hasMisses;
setUpPlayer();
tellLeftOut();
drawLegend();
drawMapLegend();
new ResizeObserver(draw).observe($("map"));
select(null);
if (data.task !== null) visit(data.task);
else {
  // Open after the warm-up, on a stretch short enough for single tasks to be told apart.
  const from = run.start === 0 && run.warmup < data.end ? Math.max(run.warmup, data.start) : data.start;
  const first = Math.max(events.findIndex((event) => event.time >= from), 0);
  show(from, (events[first + (narrow.matches ? 800 : 3000)]?.time ?? data.end) - from || Infinity);
  if (events[first]?.time >= from) goTo(first);
}
