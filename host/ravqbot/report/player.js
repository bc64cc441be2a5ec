// Playback of a run.
const run = JSON.parse(element("run").textContent);
const canvas = element("map");
const slider = element("slider");
const lastFrame = run.steps.length - 1;
const poses = run.poses?.map((pose) => pose && [pose[0] / 1000, pose[1] / 1000, pose[2]]);
const OWN_VIEW_M = 2.1;

let floor;
let playback = null; // while playing: the pending animation frame

function drawGround() {
  const bounds = poses ? boundsOf(run.world, poses.filter(Boolean)) : [-1, -1, 1, 1].map((side) => side * OWN_VIEW_M);
  canvas.style.aspectRatio = Math.min(3, (bounds[2] - bounds[0]) / (bounds[3] - bounds[1]));
  floor = new Floor(canvas, bounds);
  if (!poses) return floor.rings([0.5, 1, 2]);
  floor.world(run.world);
  for (let frame = 0; frame < lastFrame; frame++) {
    const [from, to] = [poses[frame], poses[frame + 1]];
    if (!from || !to || run.steps[frame + 1] - run.steps[frame] > run.stride) continue;
    floor.line(run.colours[run.situations[frame]], 2, [from[0], from[1], to[0], to[1]]);
  }
}

function show(frame) {
  slider.value = frame;
  const rangesM = run.ranges_cm[frame].map((cm) => cm / 100);
  floor.show(poses ? poses[frame] : [0, 0, 90], run, rangesM, run.darkness[frame], ink(run.taught[frame] ? "teacher" : "network"));
  const scaled = (command) => command.map((value) => value / run.full);
  showCommand("teacher", run.taught[frame] ? scaled(run.teacher[frame]) : null);
  showCommand("network", scaled(run.network[frame]));
  const situation = run.situations[frame];
  element("step").textContent = `${run.steps[frame]}, at ${(run.times_ms[frame] / 1000).toFixed(1)} s`;
  element("driver").textContent = run.helped[frame] ? "guard" : run.taught[frame] ? "teacher" : run.pupil;
  element("situation").textContent = situation < 0 ? "none yet" : `${situation}: ${run.names[situation]}`;
  element("cursor").style.left = `${(100 * frame) / Math.max(1, lastFrame)}%`;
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

function seek(frame) {
  pause();
  show(frame);
}

element("play").addEventListener("click", () => (playback === null ? play() : pause()));
slider.addEventListener("input", () => seek(slider.valueAsNumber));
element("timeline").addEventListener("click", ({ clientX, currentTarget }) => {
  const box = currentTarget.getBoundingClientRect();
  seek(Math.round(lastFrame * Math.min(1, Math.max(0, (clientX - box.left) / box.width))));
});

function layOut() {
  drawGround();
  show(slider.valueAsNumber);
}
addEventListener("resize", layOut);
layOut();
