// Playback. The map and the path are drawn once, and each frame adds only the robot.
"use strict";

const element = (id) => document.getElementById(id);
const run = JSON.parse(element("run").textContent);
const canvas = element("map");
const slider = element("slider");
const ground = document.createElement("canvas");
const lastFrame = run.steps.length - 1;
const OWN_VIEW_M = 2.1;
const MARGIN = 0.03; // of the map's longer side

let view; // from metres to the canvas's pixels
let pixelM; // a CSS pixel, in metres
let playback = null; // while playing: the pending animation frame

const radians = (degrees) => (degrees * Math.PI) / 180;

function bounds() {
  if (!run.poses) return [-OWN_VIEW_M, -OWN_VIEW_M, OWN_VIEW_M, OWN_VIEW_M];
  const points = [
    ...run.walls.flatMap(([x1, y1, x2, y2]) => [[x1, y1], [x2, y2]]),
    ...run.poses.filter(Boolean).map(([x, y]) => [x / 1000, y / 1000]),
  ];
  const [left, bottom, right, top] = points.reduce(
    ([l, b, r, t], [x, y]) => [Math.min(l, x), Math.min(b, y), Math.max(r, x), Math.max(t, y)],
    [Infinity, Infinity, -Infinity, -Infinity],
  );
  const margin = MARGIN * Math.max(right - left, top - bottom, 1);
  return [left - margin, bottom - margin, right + margin, top + margin];
}

function line(pen, colour, widthPx, x1, y1, x2, y2) {
  pen.strokeStyle = colour;
  pen.lineWidth = widthPx * pixelM;
  pen.beginPath();
  pen.moveTo(x1, y1);
  pen.lineTo(x2, y2);
  pen.stroke();
}

function circle(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

function drawGround() {
  const [left, bottom, right, top] = bounds();
  canvas.style.aspectRatio = Math.min(3, (right - left) / (top - bottom));
  ground.width = canvas.width = Math.max(1, canvas.clientWidth * devicePixelRatio);
  ground.height = canvas.height = Math.max(1, canvas.clientHeight * devicePixelRatio);
  const scale = Math.min(canvas.width / (right - left), canvas.height / (top - bottom));
  view = [scale, 0, 0, -scale, (canvas.width - scale * (left + right)) / 2, (canvas.height + scale * (top + bottom)) / 2];
  pixelM = devicePixelRatio / scale;

  const pen = ground.getContext("2d");
  pen.setTransform(...view);
  pen.lineCap = "round";
  if (!run.poses) {
    pen.strokeStyle = "#d5d9dd";
    pen.lineWidth = pixelM;
    for (const radius of [0.5, 1, 2]) {
      circle(pen, 0, 0, radius);
      pen.stroke();
    }
    return;
  }
  for (const wall of run.walls) line(pen, run.ink.wall, 3, ...wall);
  for (let frame = 0; frame < lastFrame; frame++) {
    const [from, to] = [run.poses[frame], run.poses[frame + 1]];
    if (!from || !to || run.steps[frame + 1] - run.steps[frame] > run.stride) continue;
    line(pen, run.colours[run.situations[frame]], 2, from[0] / 1000, from[1] / 1000, to[0] / 1000, to[1] / 1000);
  }
}

function drawRobot(frame) {
  const pen = canvas.getContext("2d");
  pen.resetTransform();
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(ground, 0, 0);
  const pose = run.poses ? run.poses[frame] : [0, 0, 90];
  if (!pose) return;
  pen.setTransform(...view);
  pen.translate(pose[0] / 1000, pose[1] / 1000);
  pen.rotate(radians(pose[2]));

  pen.fillStyle = "rgb(70 85 100 / 0.22)";
  run.sonars.forEach(([x, y, heading], index) => {
    const rangeCm = run.ranges_cm[frame][index];
    if (rangeCm < 0) return;
    pen.beginPath();
    pen.moveTo(x, y);
    pen.arc(x, y, rangeCm / 100, radians(heading - 5), radians(heading + 5));
    pen.fill();
  });
  const radius = Math.max(run.radius_m, 7 * pixelM);
  pen.fillStyle = run.taught[frame] ? run.ink.teacher : run.ink.network;
  circle(pen, 0, 0, radius);
  pen.fill();
  line(pen, "#fff", 2, 0, 0, radius, 0);
}

function showCommand(source, command) {
  const [forward, turn] = (command ?? [0, 0]).map((value) => value / run.full);
  const arrow = element(`${source}-line`);
  arrow.setAttribute("x2", -100 * turn);
  arrow.setAttribute("y2", -100 * forward);
  arrow.style.visibility = command ? "visible" : "hidden";
  element(source).textContent = command ? `${forward.toFixed(2)}, turn ${turn.toFixed(2)}` : "none";
}

function show(frame) {
  slider.value = frame;
  drawRobot(frame);
  showCommand("teacher", run.taught[frame] ? run.teacher[frame] : null);
  showCommand("network", run.network[frame]);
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
