// Playback of a run.
const run = JSON.parse(element("run").textContent);
const canvas = element("map");
const slider = element("slider");
const lastFrame = run.steps.length - 1;
const poses = run.poses?.map((pose) => pose && [pose[0] / 1000, pose[1] / 1000, pose[2]]);
const startsOf = (events) => events.flatMap(({ spans }) => spans.map(([first]) => first)).sort((a, b) => a - b);
const eventFrames = startsOf(run.events.filter((event) => event.mapped));
const OWN_VIEW_M = 2.1;
const REACH_PX = 14; // of a click

let floor;
let playback = null; // while playing: the pending animation frame
let chosen = null; // the card whose places are shown

const isChosen = (frame) => !chosen || run[chosen.dataset.field === "situation" ? "situations" : "kinds"][frame] === Number(chosen.dataset.number);
const nearest = (frames, distance) => frames.reduce((best, frame) => (distance(frame) < distance(best) ? frame : best), frames[0]);

function drawGround() {
  floor = new Floor(canvas, poses ? boundsOf(mapped(), poses.filter(Boolean)) : [-1, -1, 1, 1].map((side) => side * OWN_VIEW_M));
  if (!poses) return floor.rings([0.5, 1, 2]);
  floor.world(run.world);
  const [pale, paper, bad] = ["rule", "paper", "bad"].map(ink);
  for (const wanted of [false, true]) {
    for (let frame = 0; frame < lastFrame; frame++) {
      const [from, to] = [poses[frame], poses[frame + 1]];
      if (isChosen(frame) !== wanted || !from || !to || run.steps[frame + 1] - run.steps[frame] > run.stride) continue;
      floor.line(wanted ? run.colours[run.situations[frame]] : pale, wanted && chosen ? 5 : 2, [from[0], from[1], to[0], to[1]]);
    }
  }
  for (const frame of eventFrames.filter((frame) => poses[frame])) {
    floor.dot(bad, 5, poses[frame]);
    floor.dot(paper, 2.5, poses[frame]);
  }
}

// A line is too small to see beside the walls of its room.
function mapped() {
  return run.line_sensors.length && run.world.lines.length ? linesOf(run.world, run.radius_m) : run.world;
}

// Cover the timeline of situations, but for the chosen one's times.
function drawVeil() {
  const veil = element("veil");
  [veil.width, veil.height] = [1000, 1];
  if (!chosen) return;
  const pen = veil.getContext("2d");
  pen.fillStyle = ink("wash");
  pen.fillRect(0, 0, veil.width, 1);
  run.situations.forEach((situation, frame) => {
    pen.fillStyle = run.colours[situation];
    if (isChosen(frame)) pen.fillRect(Math.floor((veil.width * frame) / run.steps.length), 0, Math.ceil(veil.width / run.steps.length), 1);
  });
}

function show(frame) {
  slider.value = frame;
  const rangesM = run.ranges_cm[frame].map((cm) => (cm < 0 ? cm : cm / 100));
  floor.show(poses ? poses[frame] : [0, 0, 90], run, rangesM, run.darkness[frame], ink(run.taught[frame] ? "teacher" : "network"));
  showReadings(rangesM, run.darkness[frame]);
  for (const source of ["teacher", "network", "motor"]) {
    showCommand(source, source !== "teacher" || run.taught[frame] ? run[source][frame].map((value) => value / run.full) : null);
  }
  const situation = run.situations[frame];
  const events = run.events.filter(({ spans }) => spans.some(([first, last]) => first <= frame && frame <= last));
  element("step").textContent = `${run.steps[frame]}, at ${(run.times_ms[frame] / 1000).toFixed(1)} s`;
  element("driver").textContent = run.helped[frame] ? "guard" : run.taught[frame] ? "teacher" : run.pupil;
  element("situation").textContent = situation < 0 ? "none yet" : `${situation}: ${run.names[situation]}`;
  element("event").textContent = events.map(({ name }) => name).join("; ") || "none";
  element("cursor").style.left = `${(100 * frame) / Math.max(1, lastFrame)}%`;
  element("last-event").disabled = !(eventFrames[0] < frame);
  element("next-event").disabled = !(eventFrames.at(-1) > frame);
}

function pause() {
  cancelAnimationFrame(playback);
  playback = null;
  element("play").textContent = "Play";
}

function play() {
  let frame = slider.valueAsNumber < lastFrame ? slider.valueAsNumber : 0;
  let [runMs, clockMs] = [run.times_ms[frame], performance.now()];
  const advance = (nowMs) => {
    runMs += Math.max(0, nowMs - clockMs) * element("speed").value;
    clockMs = nowMs;
    while (frame < lastFrame && run.times_ms[frame + 1] <= runMs) frame++;
    show(frame);
    if (frame < lastFrame) playback = requestAnimationFrame(advance);
    else pause();
  };
  element("play").textContent = "Pause";
  advance(clockMs);
}

function seek(frame = slider.valueAsNumber) {
  pause();
  show(Math.min(lastFrame, Math.max(0, Math.round(frame))));
}

function choose(card) {
  chosen?.setAttribute("aria-pressed", false);
  chosen = card === chosen ? null : card;
  chosen?.setAttribute("aria-pressed", true);
  element("show-all").hidden = !chosen;
  layOut();
  if (!chosen) return;
  element("show-all").textContent = `Showing ${chosen.querySelector("b").textContent.trim()} ✕`;
  seek(run.steps.findIndex((_, frame) => isChosen(frame)));
  element("playback").scrollIntoView();
}

function layOut() {
  drawGround();
  drawVeil();
  show(slider.valueAsNumber);
}

const toggle = () => (playback === null ? play() : pause());
const move = (frames) => seek(slider.valueAsNumber + frames);
const lastEvent = () => seek(eventFrames.findLast((frame) => frame < slider.valueAsNumber));
const nextEvent = () => seek(eventFrames.find((frame) => frame > slider.valueAsNumber));

element("play").onclick = toggle;
element("back").onclick = () => move(-1);
element("on").onclick = () => move(1);
element("last-event").onclick = lastEvent;
element("next-event").onclick = nextEvent;
element("show-all").onclick = () => choose(null);
slider.oninput = () => seek();
for (const card of document.querySelectorAll(".card")) card.onclick = () => choose(card);

// A press on an event's row goes to the nearest such event. Elsewhere, and in a drag, it goes to the pointer.
element("timeline").onpointerdown = element("timeline").onpointermove = ({ clientX, currentTarget, target, buttons, type }) => {
  if (buttons !== 1) return;
  const box = currentTarget.getBoundingClientRect();
  const pointed = (lastFrame * (clientX - box.left)) / box.width;
  const row = target.closest(".event");
  if (!row) seek(pointed);
  else if (type === "pointerdown") seek(nearest(startsOf([run.events[row.dataset.event]]), (frame) => Math.abs(frame - pointed)));
};

canvas.onclick = ({ offsetX, offsetY }) => {
  if (!poses) return;
  const { x, y } = new DOMMatrix(floor.view).inverse().transformPoint({ x: offsetX * devicePixelRatio, y: offsetY * devicePixelRatio });
  const distancePx = (frame) => (poses[frame] ? Math.hypot(poses[frame][0] - x, poses[frame][1] - y) / floor.pixelM : Infinity);
  const candidates = [eventFrames, [...poses.keys()].filter(isChosen)].map((frames) => nearest(frames, distancePx));
  seek(candidates.find((frame) => distancePx(frame) < REACH_PX));
};

// Once the player is scrolled out of sight, the keys go back to scrolling.
addEventListener("keydown", (event) => {
  const { top, bottom } = element("playback").getBoundingClientRect();
  const frames = event.shiftKey ? 10 : 1;
  const action = {
    " ": event.target.matches("button") ? null : toggle,
    ArrowLeft: () => move(-frames),
    ArrowRight: () => move(frames),
    Home: () => seek(0),
    End: () => seek(lastFrame),
    p: lastEvent,
    n: nextEvent,
  }[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select") || bottom < 0 || top > innerHeight) return;
  event.preventDefault();
  action();
});

listSensors([...run.sonars, ...run.line_sensors]);
keepDrawn(layOut);
