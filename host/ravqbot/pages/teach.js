// The teaching page: it passes on the person's command, and shows what the robot replies.
const HEARTBEAT_MS = 80;
const BEATS_PER_SKILL_LIST = 25;
const OWN_VIEW_M = 1.3;
const NEAR_M = 0.6;
const MAX_TRAIL_POINTS = 20000;

// How often the two commands are alike. Turning left, going straight and turning right each count for a third, so a
// long corridor cannot hide a corner that was never learned. Both are smoothed first, since people steer in jerks.
class Agreement {
  static SMOOTHING_S = 1;
  static MEMORY_S = 6;
  static ALIKE = 0.35;
  static TURNING = 0.3;
  static TURNING_ON_A_LINE = 0.1;
  static ENOUGH = 0.6;
  scores = [0, 0, 0];
  smoothed = null;

  add(person, network, seconds, onLine) {
    const now = [...person, ...network];
    const share = Math.min(1, seconds / Agreement.SMOOTHING_S);
    this.smoothed = (this.smoothed ?? now).map((value, index) => value + share * (now[index] - value));
    const [forward, turn, itsForward, itsTurn] = this.smoothed;
    const alike = Math.max(Math.abs(forward - itsForward), Math.abs(turn - itsTurn)) < Agreement.ALIKE;
    const turning = onLine ? Agreement.TURNING_ON_A_LINE : Agreement.TURNING;
    const kind = turn > turning ? 0 : turn < -turning ? 2 : 1;
    this.scores[kind] += (seconds / Agreement.MEMORY_S) * (alike - this.scores[kind]);
  }

  get value() {
    return (this.scores[0] + this.scores[1] + this.scores[2]) / 3;
  }

  get weakest() {
    return ["turning left", "going straight", "turning right"][this.scores.indexOf(Math.min(...this.scores))];
  }
}

let status = null; // the latest, or null while there is no link
let floor;
let pose = robot.world ? null : [0, 0, 90];
let trail = []; // x, y and the name of the colour
let agreement = new Agreement();
let canUndo = false;
let beats = 0;
let takesOver = false; // the stick was touched while the robot drove untended

const isMine = () => status?.steerer === link.number;
const isTheirs = () => status?.steerer >= 0 && !isMine();
const isTaught = () => status && status.mode !== robot.IDLE && status.flags & robot.TAUGHT;
const rangesM = () => status?.readings.slice(0, robot.sonars.length).map((mm) => (mm < robot.UNPLUGGED ? mm / 1000 : mm === robot.NO_ECHO ? FAR : BROKEN)) ?? [];
const darkness = () => status?.readings.slice(robot.sonars.length) ?? [];
const commandOf = (source) => [status[`${source}_forward`] / robot.FULL, status[`${source}_turn`] / robot.FULL];
const sentence = (text) => text && `${text[0].toUpperCase()}${text.slice(1)}.`;

const link = new Link({
  status(latest) {
    const steps = latest.taught_steps - (status ?? latest).taught_steps;
    const changesSensors = latest.lines !== status?.lines;
    status = latest;
    if (changesSensors) {
      stick.keyPace = status.lines ? 0.5 : 1;
      listSensors([...robot.sonars, ...robot.line_sensors.slice(0, status.lines)]);
      layOut();
    }
    if (steps < 0) agreement = new Agreement();
    if (steps > 0 && isTaught()) agreement.add(commandOf("teacher"), commandOf("network"), Math.min(0.5, (steps * status.interval_ms) / 1000), status.lines);
    show();
  },
  skills(skills, undoable) {
    if (skills[0][0] !== skillList.number) agreement = new Agreement();
    canUndo = undoable;
    skillList.show(skills);
  },
  body({ pose: [x, y, heading], laps, collisions }) {
    pose = [x, y, (heading * 180) / Math.PI];
    const last = trail.at(-1);
    if (!last || Math.hypot(x - last[0], y - last[1]) > 0.02) {
      trail.push([x, y, isTaught() ? "teacher" : "network"]);
      if (trail.length > MAX_TRAIL_POINTS) trail = trail.slice(MAX_TRAIL_POINTS / 2);
      drawTrail(trail.length - 1);
    }
    element("score").textContent = `laps ${laps}, collisions ${collisions}`;
    draw();
  },
  lost() {
    status = null;
    stick.letGo();
    show();
  },
});

const stick = new Stick(() => {
  if (!stick.command) takesOver = false;
  else if (status?.mode === robot.DRIVE && status.steerer < 0 && !takesOver) {
    takesOver = true;
    order(`teleop 0 -1 ${link.number}`);
  }
  steer(false);
});

const skillList = new SkillList((request) => {
  if (status?.mode !== robot.IDLE) order("stop");
  order(request);
});

function steer(wantsReply) {
  const command = stick.command?.map((value) => Math.round(robot.FULL * value)) ?? [];
  link.send(["steer", ...command, link.number].join(" "), wantsReply);
}

function order(request) {
  link.send(request, true);
  beats = 0;
}

function beat() {
  if (document.hidden) return;
  if (link.mayAsk && beats++ % BEATS_PER_SKILL_LIST === 1) link.send("skills", true);
  if (link.mayAsk || isMine()) steer(link.mayAsk);
}

function headline() {
  if (!status) return ["No link to the robot", "Trying again. It stops by itself if you were steering."];
  if (isTheirs()) return ["Somebody else is steering", "You can still stop it."];
  const isTrained = status.taught_steps >= robot.least_steps;
  if (status.mode === robot.IDLE) return ["Stopped", isTrained ? "Teach it more, or let it drive." : "Press Teach, then drive it round."];
  if (status.mode === robot.DRIVE) return isTaught() ? ["You are correcting it", "Let go, and it takes over."] : ["It is driving", "Steer to correct it."];
  if (!isMine()) return ["Its built-in teacher is driving", "Press Teach to take over."];
  if (!isTrained) return ["Teaching", `Drive it ${status.lines ? "slowly along the line" : "round, near the walls"}. It waits when you let go.`];
  if (agreement.value >= Agreement.ENOUGH) return ["Teaching", "It mostly agrees with you. After a whole lap, let it drive."];
  return ["Teaching", `Keep going. It is least sure of ${agreement.weakest}.`];
}

function situation() {
  if (!status || status.mode === robot.IDLE || status.situation < 0) return "none";
  if (status.lines) {
    const leftM = robot.line_sensors[darkness().indexOf(Math.max(...darkness()))][1];
    const where = leftM > 0 ? "line on the left" : leftM < 0 ? "line on the right" : "line in the middle";
    return `${status.situation}: ${Math.max(...darkness()) < robot.ON_LINE ? "no line" : where}`;
  }
  const sideOf = (degrees) => (Math.abs(degrees) < 30 ? "ahead" : Math.abs(degrees) > 135 ? "behind" : degrees > 0 ? "left" : "right");
  const sides = new Set(rangesM().flatMap((metres, index) => (metres >= 0 && metres < NEAR_M ? sideOf(robot.sonars[index][2]) : [])));
  return `${status.situation}: ${sides.size ? `near ${[...sides].join(", ")}` : "in the open"}`;
}

function troubles() {
  if (!status) return "";
  const alerts = robot.alerts.filter(([flag]) => status.flags & flag).map(([, text]) => text);
  const full = status.disk_full ? "the flash is full, so nothing more is logged" : "";
  return [status.message, ...alerts, full].filter(Boolean).map(sentence).join(" ");
}

// A screen reader repeats whatever is written, even if it is the same.
function say(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

function show() {
  headline().forEach((text, index) => say(["mode", "hint"][index], text));
  say("fault", troubles());
  say("skill-fault", sentence(status?.message ?? ""));
  say("situation", situation());
  element("fault").hidden = !troubles();
  showCommand("teacher", isTaught() ? commandOf("teacher") : null);
  showCommand("network", status && status.mode !== robot.IDLE ? commandOf("network") : null);

  const percent = `${Math.round(100 * agreement.value)}%`;
  say("agreement", agreement.smoothed ? percent : "not yet");
  element("meter").firstChild.style.width = percent;
  element("meter").className = agreement.value >= Agreement.ENOUGH ? "enough" : "";
  showReadings(rangesM(), darkness());

  const locked = !status || isTheirs();
  element("stop").disabled = !status;
  element("teach").disabled = element("drive").disabled = element("open-skills").disabled = locked;
  element("undo").disabled = locked || !(canUndo || (status.mode === robot.TEACH && status.steps));
  element("teach").setAttribute("aria-pressed", status?.mode === robot.TEACH);
  element("drive").setAttribute("aria-pressed", status?.mode === robot.DRIVE);
  draw();
}

function drawTrail(index) {
  if (index) floor.line(ink(trail[index][2]), 2, [...trail[index - 1].slice(0, 2), ...trail[index].slice(0, 2)]);
}

function draw() {
  const colour = !status || status.mode === robot.IDLE ? "faint" : isTaught() || status.mode === robot.TEACH ? "teacher" : "network";
  floor.show(pose, robot, rangesM(), darkness(), ink(colour));
}

// To steer along a line, one must see it closely.
function mapped() {
  return status?.lines && robot.world.lines.length ? linesOf(robot.world, robot.radius_m) : robot.world;
}

function layOut() {
  floor = new Floor(element("map"), robot.world ? boundsOf(mapped()) : [-1, -0.3, 1, 1].map((side) => side * OWN_VIEW_M));
  if (robot.world) floor.world(robot.world);
  else floor.rings([0.5, 1]);
  trail.forEach((_, index) => drawTrail(index));
  draw();
}

// Pressing the lit button again would end the lesson, and begin another.
element("teach").onclick = () => (isMine() && status.mode === robot.TEACH) || order(`teleop -1 0 ${link.number}`);
element("drive").onclick = () => (isMine() && status.mode === robot.DRIVE) || order(`teleop 0 -1 ${link.number}`);
// A tap makes no click while another finger is on the stick.
for (const id of ["teach", "drive", "stop"]) {
  element(id).onpointerdown = (event) => event.isPrimary || element(id).click();
}
element("stop").onclick = () => order("stop");
document.addEventListener("visibilitychange", () => {
  stick.letGo();
  if (document.hidden && isMine()) order("stop");
});
keepDrawn(layOut);
setInterval(beat, HEARTBEAT_MS);
