// Moves the moment through the run. A served page fetches another window when it leaves its own.
const SPEEDS = [0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 10000];
const SECONDS_FOR_A_WINDOW = 20, LONGEST_FRAME_MS = 250, LISTING_MS = 120;
const player = { direction: 0, time: 0, frame: 0, stamp: null, listed: 0 };
const loading = { isBusy: false, next: null, turn: 0 };
const hasEarlier = () => run.isServed && data.first > 0;
const hasLater = () => run.isServed && data.stop < run.events;
// The window around a long task lists only some events, which is enough only while it is followed.
const skipsEvents = () => run.isServed && events.length < data.stop - data.first && !followsTask();
const holds = (time) => !skipsEvents() && !(hasEarlier() && time < data.start) && !(hasLater() && time >= data.end);

async function ask(question, query) {
  const response = await fetch(`${question}?${new URLSearchParams(query)}`).catch(() => null);
  if (!response || response.status === 403) return { error: "The run is no longer served. Start edgelark view again." };
  return response.json().catch(() => ({ error: "The answer could not be read." }));
}

// One window is fetched at a time. Of those that are asked for meanwhile, only the last follows.
async function load(query, then) {
  loading.next = { query, then, turn: loading.turn };
  if (loading.isBusy) return;
  document.body.ariaBusy = loading.isBusy = true;
  while (loading.next) {
    const { query, then, turn } = loading.next;
    loading.next = null;
    const answer = await ask("window", query);
    if (turn !== loading.turn) continue;
    if (answer.error) {
      pause();
      tell(answer.error);
    } else {
      takeWindow(answer);
      then();
    }
  }
  document.body.ariaBusy = loading.isBusy = false;
  showClock();
}

// What the user does within the window outranks a window that is still to come.
function forgetLoads() {
  loading.turn++;
  loading.next = null;
}

// The selection, the moment and the lanes in sight stay, as far as the new window allows.
function takeWindow(next) {
  const number = events[view.event]?.number, span = view.to - view.from;
  const top = view.lanes.find((lane) => yOf(lane) >= AXIS), topY = top && yOf(top);
  if (view.task !== null) next.tasks[view.task] ??= data.tasks[view.task];
  hold(next);
  if (places.has(number)) view.event = places.get(number);
  else setMoment(view.time);
  tellLeftOut();
  drawLegend();
  layOut();
  const same = view.lanes.find((lane) => lane.node === top?.node && lane.resource === top.resource);
  if (same) $("scroller").scrollTop += yOf(same) - topY;
  show(view.from, span);
}

function tellLeftOut() {
  const advice = data.notes.length && !run.isServed ? "For the rest, give a shorter window with --from and --to." : "";
  $("left-out").textContent = [...data.notes, data.map.note, advice, ...ground.missing].filter(Boolean).join(" ");
}

function setMoment(time) {
  view.time = clamp(time, data.start, data.end);
  const last = lastUpTo(events, view.time, (event) => event.time), { clock } = data.map;
  view.number = Math.max(events[last]?.number ?? data.first - 1, clock[lastUpTo(clock, view.time, (tick) => tick[1])]?.[0] ?? -1);
  view.event = following() ? steppable().findLast((n) => n <= last) ?? -1 : last;
}

// The lanes scroll with the moment once it nears their edge.
function moveTo(time) {
  setMoment(time);
  const span = view.to - view.from, now = performance.now();
  if (!player.direction || now - player.listed > LISTING_MS) {
    player.listed = now;
    listEvents();
  }
  show(clamp(view.from, view.time - 0.85 * span, view.time - 0.15 * span), span);
}

function seek(time) {
  player.time = time;
  if (!holds(time)) return load({ time }, () => moveTo(time));
  forgetLoads();
  moveTo(time);
}

function playFrame(stamp) {
  const { direction } = player, elapsed = Math.min(stamp - (player.stamp ?? stamp), LONGEST_FRAME_MS) / 1000;
  player.stamp = stamp;
  player.time = clamp(player.time + direction * elapsed * Number($("speed").value), run.start, run.end);
  if (player.time === (direction > 0 ? run.end : run.start)) {
    pause();
    return seek(player.time);
  }
  // The next window is fetched early, so that play does not wait for it.
  const share = (view.number - data.first) / (data.stop - data.first);
  const runsOut = direction > 0 ? hasLater() && share > 0.5 : hasEarlier() && share < 0.5;
  if (!loading.isBusy && (runsOut || !holds(player.time))) {
    load({ time: player.time, side: direction > 0 ? "ahead" : "behind" }, () => moveTo(player.time));
  }
  if (holds(player.time)) moveTo(player.time);
  player.frame = requestAnimationFrame(playFrame);
}

function setDirection(direction) {
  cancelAnimationFrame(player.frame);
  forgetLoads();
  Object.assign(player, { direction, stamp: null });
  $("play").textContent = direction > 0 ? "Pause" : "Play";
  $("reverse").textContent = direction < 0 ? "Pause" : "Reverse";
}

function pause() {
  if (!player.direction) return;
  setDirection(0);
  layOut();
}

// From the end that it would run into, it starts again at the other.
function play(direction) {
  if (player.direction === direction) return pause();
  const [from, to] = direction > 0 ? [run.start, run.end] : [run.end, run.start];
  setDirection(direction);
  tell("");
  player.time = view.time === to ? from : view.time;
  player.frame = requestAnimationFrame(playFrame);
}

function changeSpeed(steps) {
  $("speed").selectedIndex = clamp($("speed").selectedIndex + steps, 0, SPEEDS.length - 1);
}

function showClock() {
  $("clock").value = `${view.time.toFixed(Number($("speed").value) < 0.1 ? 6 : 3)} s`;
  if (!loading.isBusy || player.direction) $("scrub").value = view.time;
}

function setUpPlayer() {
  const speed = SPEEDS.find((each) => each * SECONDS_FOR_A_WINDOW >= data.end - data.start) ?? SPEEDS.at(-1);
  $("speed").append(...SPEEDS.map((each) => new Option(`${each}×`, each, false, each === speed)));
  Object.assign($("scrub"), { min: run.start, max: run.end, oninput: () => seek(Number($("scrub").value)) });
  $("scrub").onpointerdown = pause;
}
