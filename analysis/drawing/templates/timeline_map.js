// The map of the moment that the lanes show. It looks up spans and interpolates paths, and no more.
const ground = run.ground, CLOUD = -1, OFF = COLOURS.dropped;
const GROUP_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a7b00", "#77828e"];
const MAP_MARGIN = 34, MOST_NAMED = 14, MOST_RATES = 6, MOST_BLOCKS = 8, CROWD = 200, LOW_BATTERY = 0.2, REACH = 12, MOST_ZOOM = 4096;
const nodeNumbers = new Map([["cloud", CLOUD], ...ground.names.map((name, node) => [name, node])]);
const servers = new Set(ground.servers);
const deviceGroups = [...new Set(ground.groups.slice(0, ground.devices))];
const shades = ground.groups.slice(0, ground.devices).map((group) => Math.min(deviceGroups.indexOf(group), GROUP_COLOURS.length - 1));
const middle = [0, 1].map((axis) => (ground.extent[0][axis] + ground.extent[1][axis]) / 2);
const camera = { centre: middle, zoom: 1, scale: [1, 1], stretch: 1, width: 0, height: 0, hasCloud: false };
const brush = $("map").getContext("2d");
const buildings = outlineBuildings();
const nameOfNode = (node) => (node === CLOUD ? "cloud" : ground.names[node]);
let scene = null, points = [];

function outlineBuildings() {
  const outline = new Path2D();
  for (const ring of ground.buildings.flat()) {
    ring.forEach(([x, y], n) => outline[n ? "lineTo" : "moveTo"](x - middle[0], y - middle[1]));
    outline.closePath();
  }
  return outline;
}

// The values of a path or a curve at a time, from rows that begin with theirs.
function between(rows, time) {
  const n = Math.max(lastUpTo(rows, time, (row) => row[0]), 0);
  const before = rows[n], after = rows[n + 1] ?? before;
  const share = after[0] > before[0] ? clamp((time - before[0]) / (after[0] - before[0]), 0, 1) : 0, values = [];
  for (let at = 1; at < before.length; at++) values.push(before[at] + share * (after[at] - before[at]));
  return values;
}

const placeAt = (node, time) => (data.map.paths[node] ? between(data.map.paths[node], time) : ground.places[node]);

function lookUp(number, time) {
  const holding = (kind) => data.map[kind].filter(([first, stop]) => first <= number && number < stop).map((span) => span.slice(2));
  const nodesOf = (kind) => new Set(holding(kind).flat());
  return {
    places: ground.names.map((_, node) => placeAt(node, time)),
    serving: new Map(holding("serving")),
    transfers: holding("transfers").map(([sender, receiver, task, rate]) => ({ sender, receiver, task, rate })),
    work: new Map(holding("work").map(([node, ...counts]) => [node, counts])),
    batteries: new Map(lanes.filter((lane) => lane.curve).map((lane) =>
      [nodeNumbers.get(lane.node), [between(lane.curve, time)[0], lane.capacity]])),
    off: nodesOf("off"), down: nodesOf("down"), absent: nodesOf("absent"),
  };
}

const roundDown = (value) => [5, 2, 1].map((factor) => factor * 10 ** Math.floor(Math.log10(value))).find((size) => size <= value) ?? value;

function withPrefix(value, unit) {
  const power = value ? clamp(Math.floor(Math.log10(Math.abs(value)) / 3), -3, unit === "m" ? 1 : 4) : 0;
  return `${+(value / 1000 ** power).toPrecision(3)} ${"nµm kMGT"[power + 3].trim()}${unit}`;
}

// A road would be one line, so a thin strip is stretched across, less as the map is zoomed.
function aim() {
  const [width, height] = [0, 1].map((axis) => ground.extent[1][axis] - ground.extent[0][axis]);
  const room = [camera.width - 2 * MAP_MARGIN, camera.height - 2 * MAP_MARGIN].map((size) => Math.max(size, 1));
  const scale = Math.min(room[0] / width, room[1] / height) * camera.zoom, spare = room[1] / (height * scale);
  camera.stretch = height > 0 && width > 10 * height && spare > 4 ? roundDown(Math.min(spare * 0.7, 100)) : 1;
  camera.scale = [scale, -scale * camera.stretch];
}

const onMap = ([x, y]) =>
  [camera.width / 2 + (x - camera.centre[0]) * camera.scale[0], camera.height / 2 + (y - camera.centre[1]) * camera.scale[1]];
const onGround = (x, y) =>
  [camera.centre[0] + (x - camera.width / 2) / camera.scale[0], camera.centre[1] + (y - camera.height / 2) / camera.scale[1]];
const pointOf = (node) => (node === CLOUD ? [camera.width / 2, 13] : points[node]);
const inSight = (point) => point && point[0] > -9 && point[0] < camera.width + 9 && point[1] > -9 && point[1] < camera.height + 9;
const isShown = (node) => inSight(pointOf(node)) && !scene.absent.has(node);

function stroke(colour, lineWidth, trace, dashes = []) {
  Object.assign(brush, { strokeStyle: colour, lineWidth });
  brush.setLineDash(dashes);
  brush.beginPath();
  trace();
  brush.stroke();
  brush.setLineDash([]);
}

function polyline(corners) {
  corners.forEach((corner, n) => brush[n ? "lineTo" : "moveTo"](...corner));
}

function circle([x, y], radius) {
  brush.moveTo(x + radius, y);
  brush.arc(x, y, radius, 0, 2 * Math.PI);
}

function block(colour, ...place) {
  brush.fillStyle = colour;
  brush.fillRect(...place);
}

function drawBuildings() {
  brush.save();
  brush.transform(camera.scale[0], 0, 0, camera.scale[1], ...onMap(middle));
  brush.fillStyle = "#dfe3e8";
  brush.fill(buildings, "evenodd");
  brush.restore();
}

// Without a graphics card, many short strokes are far quicker than one of many lines.
function drawServing() {
  Object.assign(brush, { strokeStyle: ground.devices > CROWD ? "#e4e8ec" : "#ccd2d9", lineWidth: 1 });
  scene.serving.forEach((station, device) => {
    if (!points[device] || !points[station] || scene.absent.has(device)) return;
    brush.beginPath();
    brush.moveTo(points[device][0], points[device][1]);
    brush.lineTo(points[station][0], points[station][1]);
    brush.stroke();
  });
}

const widthOfRate = (rate) => (rate ? clamp(1.2 * Math.log10(rate / 1e4), 1, 7) : 1.2);

// An arrow keeps to its right, so that the way back is another line. It is dashed without a rate.
function arrow(brush, [x0, y0], [x1, y1], colour, lineWidth, dashes, gap = 7) {
  const length = Math.hypot(x1 - x0, y1 - y0), head = Math.min(5 + 1.6 * lineWidth, length / 2);
  if (length < 1) return;
  const tip = Math.max(length - gap, length * 0.7), aside = gap / 3;
  const at = (along, across) => [x0 + ((x1 - x0) * along - (y1 - y0) * across) / length, y0 + ((y1 - y0) * along + (x1 - x0) * across) / length];
  Object.assign(brush, { strokeStyle: colour, fillStyle: colour, lineWidth });
  brush.setLineDash(dashes);
  brush.beginPath();
  brush.moveTo(...at(0, aside));
  brush.lineTo(...at(tip - head + 0.5, aside));
  brush.stroke();
  brush.setLineDash([]);
  brush.beginPath();
  for (const corner of [at(tip, aside), at(tip - head, aside - head / 2), at(tip - head, aside + head / 2)]) brush.lineTo(...corner);
  brush.fill();
}

const endsOf = ({ sender, receiver }) => [pointOf(sender), pointOf(receiver)];
const rateWords = (rate) => (rate ? withPrefix(rate, "bit/s") : rate === 0 ? "paused" : "on its way");

function drawTransfers() {
  const thinning = scene.transfers.length > CROWD / 4 ? 0.5 : 1;
  for (const transfer of scene.transfers) {
    const { task, rate } = transfer, ends = endsOf(transfer), colour = COLOURS[data.tasks[task].outcome];
    if (!ends.every(Boolean)) continue;
    brush.globalAlpha = view.task === null ? 0.75 : task === view.task ? 1 : 0.3;
    arrow(brush, ...ends, colour, widthOfRate(rate) * thinning, rate ? [] : rate === 0 ? [2, 3] : [7, 3]);
  }
  brush.globalAlpha = 1;
}

// The links that the selected task takes in this window, each once and in order.
function hopsOf(task) {
  const own = data.map.transfers.filter((span) => span[4] === task);
  return [...new Map(own.map(([, , sender, receiver]) => [`${sender} ${receiver}`, { sender, receiver }])).values()];
}

function drawTrail(node, from, to) {
  const turns = (data.map.paths[node] ?? []).filter(([time]) => from < time && time < to).map((row) => row.slice(1));
  if (data.map.paths[node] && from < to) stroke(CHOSEN + "90", 1.5, () => polyline([placeAt(node, from), ...turns, placeAt(node, to)].map(onMap)));
}

// The nodes that the selection concerns: the node, or a task's owner, relays and hosts.
function chosenNodes() {
  const names = [view.node];
  if (view.task !== null) names.push(data.tasks[view.task].owner, ...barsOf(view.task).map((bar) => bar.lane.node));
  const ends = hopsOf(view.task).flatMap(({ sender, receiver }) => [sender, receiver]);
  return new Set([...names.map((name) => nodeNumbers.get(name)), ...ends].filter((node) => node !== undefined));
}

function drawPaths() {
  if (view.node !== null) drawTrail(nodeNumbers.get(view.node), data.start, data.end);
  if (view.task !== null) drawTrail(nodeNumbers.get(data.tasks[view.task].owner), ...lifeOf(view.task));
  for (const ends of hopsOf(view.task).map(endsOf)) {
    if (ends.every(Boolean)) arrow(brush, ...ends, CHOSEN, 1.3, [], 16);
  }
}

function drawRings(chosen) {
  stroke(CHOSEN, 2, () => [...chosen].filter((node) => node !== CLOUD && isShown(node)).forEach((node) => circle(points[node], 11)));
}

function paintStation(brush, [x, y], colour, hasServer) {
  Object.assign(brush, { fillStyle: hasServer ? colour : "#fff", strokeStyle: hasServer ? "#fff" : colour, lineWidth: 1.2 });
  brush.beginPath();
  for (const corner of [[x, y - 7], [x + 7, y + 5], [x - 7, y + 5]]) brush.lineTo(...corner);
  brush.closePath();
  brush.fill();
  brush.stroke();
}

function paintCross(brush, [x, y], size) {
  Object.assign(brush, { strokeStyle: OFF, lineWidth: 1.8 });
  brush.beginPath();
  for (const side of [-size, size]) {
    brush.moveTo(x - size, y - side);
    brush.lineTo(x + size, y + side);
  }
  brush.stroke();
}

// Setting a colour takes longer than a small mark, so it is set only when it changes.
function inColours(nodes, colourOf, mark) {
  let last;
  for (const node of nodes) {
    const colour = colourOf(node);
    if (colour !== last) brush.fillStyle = last = colour;
    mark(node);
  }
}

function drawNodes(shown, radius) {
  const isOut = (node) => scene.off.has(node) || scene.down.has(node);
  const isCrowded = shown.length > CROWD, colourOf = (node) => (isOut(node) ? "#c3cad2" : GROUP_COLOURS[shades[node]]);
  brush.globalAlpha = isCrowded ? 0.55 : 1; // or a crowd would hide the arrows
  inColours(shown.filter((node) => node < ground.devices), colourOf, (node) => {
    const [x, y] = points[node];
    if (isCrowded || servers.has(node)) return brush.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
    brush.beginPath();
    circle(points[node], radius);
    brush.fill();
  });
  brush.globalAlpha = 1;
  for (const node of shown.filter((node) => node >= ground.devices)) paintStation(brush, points[node], isOut(node) ? "#aab2bb" : INK, servers.has(node));
  for (const node of shown.filter(isOut)) paintCross(brush, points[node], node < ground.devices ? radius + 1 : 7);
}

function drawBatteries(shown, radius) {
  const nodes = shown.filter((node) => scene.batteries.has(node));
  const shareOf = (node) => scene.batteries.get(node)[0] / scene.batteries.get(node)[1];
  function gauge(node, share) {
    const size = node < ground.devices ? radius : 5;
    brush.fillRect(points[node][0] - 1.5 * size, points[node][1] + size + 2, 3 * size * share, size < 3 ? 1.5 : 3);
  }
  inColours(nodes, () => "#d3d9df", (node) => gauge(node, 1));
  inColours(nodes, (node) => (shareOf(node) < LOW_BATTERY ? OFF : GREEN), (node) => gauge(node, shareOf(node)));
}

// A block for each part at a processor: dark while it runs. In a crowd, only servers have them.
function drawWork(isCrowded, chosen) {
  for (const [node, [running, waiting]] of scene.work) {
    const isServer = node === CLOUD || servers.has(node), count = running + waiting;
    if (!isShown(node) || (isCrowded && !isServer && !chosen.has(node))) continue;
    const [x, y] = pointOf(node), left = x + (node === CLOUD ? 26 : isServer ? 9 : 6), step = isServer ? 5 : 3.5;
    const blocks = Math.min(count, MOST_BLOCKS), dark = count > blocks ? Math.ceil((blocks * running) / count) : running;
    for (let n = 0; n < blocks; n++) block(n < dark ? INK : COLOURS.late, left + step * n, y - step + 1, step - 1, 2 * step - 2);
    if (count > blocks) write(`${count}`, left + step * blocks + 1, y + 1, INK, "left");
  }
}

function write(text, x, y, colour, textAlign = "center") {
  Object.assign(brush, { textAlign, fillStyle: colour, strokeStyle: "#ffffffd0", lineWidth: 3, lineJoin: "round" });
  brush.strokeText(text, x, y);
  brush.fillText(text, x, y);
}

// Each label takes the first of its places that is free, or is left out unless it is the selection's.
function drawLabels(shown, chosen) {
  const taken = shown.length > CROWD ? [] : shown.map((node) => [...points[node], 3]); // labels hide no node
  function put(text, [x, y], rises, colour) {
    const half = brush.measureText(text).width / 2 + 2;
    x = clamp(x, half, camera.width - half);
    const isFree = (line) => line > 6 && line < camera.height - 6 && !taken.some(([x1, y1, half1]) => Math.abs(x - x1) < half + half1 && Math.abs(line - y1) < 12);
    const line = rises.map((rise) => y - rise).find(isFree) ?? (colour === CHOSEN ? y - rises[0] : undefined);
    if (line === undefined) return;
    taken.push([x, line, half]);
    write(text, x, line, colour);
  }
  const all = shown.filter((node) => node >= ground.devices), inUse = new Set(scene.serving.values());
  const stations = all.length <= MOST_NAMED ? all : all.filter((node) => inUse.has(node));
  const named = shown.length <= MOST_NAMED && !narrow.matches ? shown.toReversed() : stations.length <= MOST_NAMED ? stations : [];
  for (const node of new Set([...chosen, ...named])) {
    if (node !== CLOUD && isShown(node)) put(shortened(brush, ground.names[node], 150), points[node], [17, -20], chosen.has(node) ? CHOSEN : MUTED);
  }
  const few = view.task === null && scene.transfers.length <= (narrow.matches ? MOST_RATES / 2 : MOST_RATES);
  for (const transfer of scene.transfers.filter(({ task, rate }) => task === view.task || (few && rate))) {
    const [from, to] = endsOf(transfer), centre = from && to && [(from[0] + to[0]) / 2, (from[1] + to[1]) / 2];
    if (inSight(centre)) put(rateWords(transfer.rate), centre, [9, -9], INK);
  }
}

function drawCloud(isChosen) {
  const [x, y] = pointOf(CLOUD);
  block("#f5f7f9", x - 22, y - 9, 44, 18);
  stroke(isChosen ? CHOSEN : MUTED, isChosen ? 2 : 1, () => brush.rect(x - 22, y - 9, 44, 18));
  write("cloud", x, y + 1, INK);
}

function drawScale() {
  const length = roundDown(90 / camera.scale[0]), right = 10 + length * camera.scale[0], y = camera.height - 9;
  stroke(MUTED, 1, () => polyline([[10, y - 4], [10, y], [right, y], [right, y - 4]]));
  write(withPrefix(length, "m") + (camera.stretch > 1 ? `, y stretched ${camera.stretch} times` : ""), right + 6, y - 1, MUTED, "left");
}

function describeNode(node) {
  const [running, waiting] = scene.work.get(node) ?? [], place = scene.places[node], facts = [];
  if (scene.absent.has(node)) facts.push("absent");
  else if (place) facts.push(`at (${place.map((value) => (Math.abs(value) < 1e5 ? `${+value.toFixed(1)} m` : `${Math.round(value / 1e3)} km`)).join(", ")})`);
  facts.push(...["off", "down"].filter((kind) => scene[kind].has(node)));
  if (scene.serving.has(node)) facts.push(`station ${ground.names[scene.serving.get(node)]}`);
  if (scene.work.has(node)) facts.push(`${running} running, ${waiting} waiting`);
  if (scene.batteries.has(node)) facts.push(`battery ${withPrefix(scene.batteries.get(node)[0], "J")}`);
  return `${nameOfNode(node)}: ${facts.join("; ") || "idle"}`;
}

function caption() {
  if (nodeNumbers.has(view.node)) return describeNode(nodeNumbers.get(view.node));
  if (view.task === null) return "Click a node or an arrow.";
  const hops = hopsOf(view.task), { owner } = data.tasks[view.task];
  const steps = hops.map(({ sender, receiver }, n) =>
    `${hops[n - 1]?.receiver === sender ? "" : `${n ? ", " : ""}${nameOfNode(sender)}`} → ${nameOfNode(receiver)}`);
  return `Task ${view.task}: ${steps.join("") || `of ${owner}, with no transfer in this window`}`;
}

function drawMap() {
  [camera.width, camera.height] = cleared(brush);
  scene = lookUp(view.number, view.time);
  aim();
  const followed = $("follow").checked && scene.places[nodeNumbers.get(view.node ?? data.tasks[view.task]?.owner)];
  if (followed && !mapDrag && !inSight(onMap(followed))) camera.centre = followed;
  points = scene.places.map((place) => place && onMap(place));
  const shown = [...points.keys()].filter(isShown), chosen = chosenNodes();
  const isCrowded = shown.length > CROWD, radius = isCrowded ? 2 : shown.length > CROWD / 3 ? 3 : 4;
  camera.hasCloud ||= [...data.map.work, ...data.map.transfers].some((span) => span[2] === CLOUD || span[3] === CLOUD);
  drawBuildings();
  drawServing();
  drawTransfers();
  drawPaths();
  drawBatteries(shown, radius);
  drawNodes(shown, radius);
  if (camera.hasCloud) drawCloud(chosen.has(CLOUD));
  drawRings(chosen);
  drawWork(isCrowded, chosen);
  drawLabels(shown, chosen);
  drawScale();
  const words = caption();
  if ($("caption").title !== words) $("caption").textContent = $("caption").title = words;
}

function distanceToLine(x, y, [x0, y0], [x1, y1]) {
  const share = clamp(((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2 || 1), 0, 1);
  return Math.hypot(x - x0 - share * (x1 - x0), y - y0 - share * (y1 - y0));
}

function nearest(candidates, distanceOf) {
  const near = candidates.map((each) => [distanceOf(each), each]).filter(([distance]) => distance <= REACH);
  return near.sort(([a], [b]) => a - b)[0]?.[1];
}

function pointedOnMap({ offsetX: x, offsetY: y }) {
  const nodes = [...points.keys(), ...(camera.hasCloud ? [CLOUD] : [])].filter(isShown);
  const node = nearest(nodes, (each) => Math.hypot(pointOf(each)[0] - x, pointOf(each)[1] - y));
  const drawn = scene.transfers.filter((transfer) => endsOf(transfer).every(Boolean));
  return node === undefined ? { transfer: nearest(drawn, (each) => distanceToLine(x, y, ...endsOf(each))) } : { node };
}

// The ground under the pointer stays where it is.
function zoomMap(factor, x = camera.width / 2, y = camera.height / 2) {
  const before = onGround(x, y);
  camera.zoom = clamp(camera.zoom * factor, 1 / 16, MOST_ZOOM);
  aim();
  camera.centre = onGround(x, y).map((after, axis) => camera.centre[axis] + before[axis] - after);
  $("map").classList.toggle("zoomed", camera.zoom > 1);
  drawMap();
}

let mapDrag = null;
$("map").onpointerdown = (pointer) => {
  if (pointer.button) return;
  $("map").setPointerCapture(pointer.pointerId);
  mapDrag = { x: pointer.clientX, y: pointer.clientY, centre: camera.centre };
};
$("map").onpointermove = (pointer) => {
  if (!mapDrag) {
    const { node, transfer } = pointedOnMap(pointer);
    const carried = transfer && `task ${transfer.task}, ${nameOfNode(transfer.sender)} → ${nameOfNode(transfer.receiver)}: ${rateWords(transfer.rate)}`;
    $("map").title = node === undefined ? carried ?? "" : describeNode(node);
    $("map").style.cursor = $("map").title ? "pointer" : "grab";
    return;
  }
  const moved = [pointer.clientX - mapDrag.x, pointer.clientY - mapDrag.y];
  if (!(mapDrag.moved ||= Math.hypot(...moved) > 4)) return;
  camera.centre = mapDrag.centre.map((value, axis) => value - moved[axis] / camera.scale[axis]);
  drawMap();
};
$("map").onpointerup = (pointer) => {
  const { node, transfer } = mapDrag && !mapDrag.moved ? pointedOnMap(pointer) : {};
  mapDrag = null;
  if (node !== undefined) selectNode(nameOfNode(node));
  else if (transfer) selectInSight(transfer.task);
};
$("map").onpointercancel = () => (mapDrag = null);
$("map").addEventListener("wheel", (wheel) => {
  if (narrow.matches && !wheel.ctrlKey && !wheel.metaKey) return; // the page scrolls
  wheel.preventDefault();
  zoomMap(Math.exp(-clamp(wheel.deltaY, -50, 50) / 120), wheel.offsetX, wheel.offsetY);
}, { passive: false });
$("map-in").onclick = () => zoomMap(2, ...(pointOf([...chosenNodes()].find((node) => node !== CLOUD)) ?? []));
$("map-out").onclick = () => zoomMap(0.5);
$("map-fit").onclick = () => {
  Object.assign(camera, { centre: middle, zoom: 1 });
  zoomMap(1);
};

function drawMapLegend() {
  const dot = (colour) => (pen) => {
    pen.fillStyle = colour;
    pen.arc(12, 5, 4, 0, 2 * Math.PI);
    pen.fill();
  };
  const bar = (colour, ...place) => (pen) => Object.assign(pen, { fillStyle: colour }).fillRect(...place);
  const pointer = (rate, dashes = []) => (pen) => arrow(pen, [0, 5], [18, 5], COLOURS["on time"], widthOfRate(rate), dashes, 0);
  const names = deviceGroups.length > GROUP_COLOURS.length ? [...deviceGroups.slice(0, GROUP_COLOURS.length - 1), "other groups"] : deviceGroups;
  const entries = names.map((name, n) => [name, dot(GROUP_COLOURS[n])]);
  if (ground.servers.some((node) => node < ground.devices)) entries.push(["serves", bar(MUTED, 8, 1, 8, 8)]);
  if (ground.names.length > ground.devices) entries.push(["station", (pen) => paintStation(pen, [10, 6], INK, true)]);
  entries.push(["100 kbit/s", pointer(1e5)], ["10 Mbit/s", pointer(1e7)], ["paused", pointer(0, [2, 3])]);
  entries.push(["running", bar(INK, 12, 1, 4, 8)], ["waiting", bar(COLOURS.late, 12, 1, 4, 8)]);
  if (lanes.some((lane) => lane.curve)) entries.push(["battery", bar(GREEN, 4, 4, 12, 3)]);
  entries.push(["off or down", (pen) => paintCross(pen, [12, 5], 4)]);
  fillLegend($("map-legend"), entries);
}
